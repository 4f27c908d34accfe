# Only a shared weft gives a host and its plugins one scheduler.
if(NOT BUILD_SHARED_LIBS OR NOT LINUX)
  return()
endif()

# Neither side hides its symbols, so that the dynamic linker merges all the inline code that it can.
add_library(test_plugin MODULE plugin.cpp)
target_link_libraries(test_plugin PRIVATE weft::weft)
target_compile_options(test_plugin PRIVATE -fno-exceptions -fno-rtti)
# g++ marks inline variables, even the standard library's, as unique, and glibc never unloads their owner.
target_compile_options(test_plugin PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
target_link_options(test_plugin PRIVATE LINKER:--no-undefined)

add_library(throwing_plugin MODULE throwing_plugin.cpp)
target_link_libraries(throwing_plugin PRIVATE weft::weft)
target_compile_options(throwing_plugin PRIVATE -fexceptions $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)

weft_add_tests(plugin group_test.cpp host_test.cpp static_runtime_test.cpp)

foreach(copy IN ITEMS A B)
  set(plugin static_runtime_plugin_${copy})
  add_library(${plugin} MODULE static_runtime_plugin.cpp)
  target_link_libraries(${plugin} PRIVATE weft::weft)
  target_compile_options(${plugin} PRIVATE -fexceptions $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
  # Without the second option, the plugin's calls would still be bound to the host's runtime.
  target_link_options(${plugin} PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
  target_compile_definitions(plugin_tests PRIVATE WEFT_STATIC_RUNTIME_${copy}="$<TARGET_FILE:${plugin}>")
  add_dependencies(plugin_tests ${plugin})
endforeach()

set_target_properties(plugin_tests PROPERTIES ENABLE_EXPORTS ON)
target_compile_definitions(plugin_tests PRIVATE WEFT_PLUGIN_PATH="$<TARGET_FILE:test_plugin>"
  WEFT_THROWING_PLUGIN_PATH="$<TARGET_FILE:throwing_plugin>")
target_link_libraries(plugin_tests PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(plugin_tests test_plugin throwing_plugin)

# Optimised, the calls would be inlined, and nothing would be left to merge.
target_compile_options(test_plugin PRIVATE -O0)
target_compile_options(plugin_tests PRIVATE -O0)

find_program(WEFT_CLANG NAMES clang++-19 clang++)
add_test(NAME plugin.exports COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check_exports.py"
  "${WEFT_CLANG}" "${CMAKE_NM}" "${PROJECT_SOURCE_DIR}/include" $<TARGET_FILE:weft>)
set_tests_properties(plugin.exports PROPERTIES LABELS plugin TIMEOUT 300)
if(NOT WEFT_CLANG)
  set_tests_properties(plugin.exports PROPERTIES DISABLED ON)
endif()
