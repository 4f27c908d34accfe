# Compiles the examples in the README and the manual, and runs those that are whole programs. extract.py
# says how to write one.

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} extract.py)
execute_process(
  COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/extract.py" "${CMAKE_CURRENT_BINARY_DIR}" ${pages}
  OUTPUT_VARIABLE sources
  COMMAND_ERROR_IS_FATAL ANY)

foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  set(target docs_${name})
  set(libraries weft::weft)
  if(name MATCHES "_jolt$")
    if(NOT TARGET Jolt::Jolt)
      continue()
    endif()
    list(APPEND libraries Jolt::Jolt)
  elseif(name MATCHES "_entt$")
    if(NOT TARGET EnTT::EnTT)
      continue()
    endif()
    list(APPEND libraries EnTT::EnTT)
  endif()

  if(name MATCHES "^program_")
    add_executable(${target} "${source}")
    add_test(NAME ${target} COMMAND ${target})
    set_tests_properties(${target} PROPERTIES LABELS docs TIMEOUT 120)
  else()
    add_library(${target} OBJECT "${source}")
    list(APPEND libraries GTest::gtest)
    # A fragment shows a result without using it, and may reuse a name that its page took for granted.
    target_compile_options(${target} PRIVATE
      $<$<CXX_COMPILER_ID:GNU,Clang>:-O0 -Wno-unused -Wno-unused-parameter -Wno-shadow>)
  endif()
  target_link_libraries(${target} PRIVATE ${libraries})
  set_target_properties(${target} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
endforeach()
