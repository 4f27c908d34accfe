# Each public header must compile alone and without warnings; on Windows, after <windows.h> and its macros.

file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/include/weft/*.h*")
if(WIN32)
  set(prelude "#include <windows.h>\n")
endif()

function(weft_compile_alone target)
  add_library(${target} OBJECT)
  target_link_libraries(${target} PRIVATE weft::weft)
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  foreach(header IN LISTS ARGN)
    file(CONFIGURE OUTPUT "${header}.cpp" CONTENT "${prelude}#include <${header}>\n")
    target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp")
  endforeach()
endfunction()

# An adapter's header needs the library that it adapts.
foreach(library IN ITEMS Jolt EnTT)
  string(TOLOWER ${library} name)
  if(TARGET ${library}::${library} AND "weft/${name}.hpp" IN_LIST headers)
    weft_compile_alone(${name}_header weft/${name}.hpp)
    target_link_libraries(${name}_header PRIVATE ${library}::${library})
  endif()
  list(REMOVE_ITEM headers weft/${name}.hpp)
endforeach()

weft_compile_alone(public_headers weft/detail/compiler.hpp ${headers})

if(MSVC OR CMAKE_CROSSCOMPILING)
  return()
endif()

set(check_only -std=c++20 -fsyntax-only "-I${PROJECT_SOURCE_DIR}/include")

function(weft_add_compiler_test name)
  add_test(NAME headers.${name} COMMAND ${ARGN} ${check_only})
  set_tests_properties(headers.${name} PROPERTIES LABELS headers TIMEOUT 300)
endfunction()

function(weft_expect_error name message)
  weft_add_compiler_test(${name} "${CMAKE_CURRENT_SOURCE_DIR}/expect_error.py" "${message}"
    "${CMAKE_CXX_COMPILER}" "${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp")
endfunction()

weft_expect_error(wrong_loop_body
  "a loop body takes (size_t index), (size_t index, unsigned slot) or (weft::Range)")

weft_expect_error(unawaited_result "nothing would await what this function returns")
weft_expect_error(task_from_join "join would not run the Task that an arm returns")

function(weft_expect_refused_loops message)
  foreach(name IN LISTS ARGN)
    weft_add_compiler_test(${name} "${CMAKE_CURRENT_SOURCE_DIR}/expect_error.py" "${message}"
      "${CMAKE_CXX_COMPILER}" -D${name} "${CMAKE_CURRENT_SOURCE_DIR}/refused_loops.cpp")
  endforeach()
endfunction()

weft_expect_refused_loops("for a begin and an end write (weft::Range range)"
  begin_end_uint32 begin_end_int begin_end_size_t begin_end_auto begin_end_wrapped)
weft_expect_refused_loops("a loop never runs a Task" task_from_for task_from_range task_from_for_each)
weft_expect_refused_loops("parameters are too narrow for the values" narrow_scan narrow_reduce)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  weft_expect_error(temporary_handle "name the JobHandle first, then await the name")
  weft_expect_error(temporary_future "name the Future first, then await the name")
endif()

# A macro reaches every header that follows it, so one file shows what <windows.h> does to them all.
list(TRANSFORM headers REPLACE ".+" "#include <\\0>\n" OUTPUT_VARIABLE includes)
string(JOIN "" includes ${includes})
configure_file(after_windows_h.cpp.in after_windows_h.cpp @ONLY)

find_program(WEFT_MINGW x86_64-w64-mingw32-g++-posix)
set(mingw "${WEFT_MINGW}" -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror after_windows_h.cpp)
weft_add_compiler_test(after_windows_h ${mingw})
weft_add_compiler_test(after_windows_h_as_plugin ${mingw} -DWEFT_SHARED -fno-exceptions -fno-rtti)
if(NOT WEFT_MINGW)
  set_tests_properties(headers.after_windows_h headers.after_windows_h_as_plugin PROPERTIES DISABLED ON)
endif()
