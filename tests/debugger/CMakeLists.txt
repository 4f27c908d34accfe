# Runs the gdb script in a real gdb. The program has debug information, and weft is as the build has it.
if(CMAKE_CROSSCOMPILING)
  find_program(WEFT_GDB gdb-multiarch)
else()
  find_program(WEFT_GDB gdb)
endif()
find_package(Python3 3.10 COMPONENTS Interpreter)
# A sanitizer's core would be terabytes.
if(NOT (LINUX AND WEFT_GDB AND Python3_FOUND) OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

add_executable(stuck_program stuck_program.cpp)
target_link_libraries(stuck_program PRIVATE weft::weft)
target_compile_options(stuck_program PRIVATE -g)

add_test(NAME debugger COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/gdb_test.py")
set(environment "GDB=${WEFT_GDB}" "PROGRAM=$<TARGET_FILE:stuck_program>")
if(CMAKE_CROSSCOMPILING)
  list(APPEND environment "EMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}")
endif()
set_tests_properties(debugger PROPERTIES LABELS debugger TIMEOUT 300 ENVIRONMENT "${environment}")
