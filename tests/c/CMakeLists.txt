# The C interface: from C99, from C++, and through a shared library from Python.

weft_add_tests(c mixed_test.cpp)

if(MSVC)
  return()  # The tests in C use GCC's atomic built-ins.
endif()

set(suites errors graphs inspection jobs lifetime loops task_hooks thread_queues)
list(TRANSFORM suites APPEND .c OUTPUT_VARIABLE sources)
add_executable(c99_tests main.c ${sources})
target_link_libraries(c99_tests PRIVATE weft::weft)
set_target_properties(c99_tests PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF UNITY_BUILD OFF)
target_compile_options(c99_tests PRIVATE -Wstrict-prototypes)
foreach(suite IN LISTS suites)
  add_test(NAME c.${suite} COMMAND c99_tests ${suite})
  set_tests_properties(c.${suite} PROPERTIES LABELS c TIMEOUT 300)
endforeach()

# A sanitizer's runtime cannot be loaded into an interpreter that is already running.
if(BUILD_SHARED_LIBS AND NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
  add_test(NAME c.python COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/from_python.py" $<TARGET_FILE:weft>)
  set_tests_properties(c.python PROPERTIES LABELS c TIMEOUT 300)
endif()
