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

list(REMOVE_ITEM headers weft/asio.hpp)  # tests/streaming compiles it.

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

# One test for each macro that selects a case of the file.
function(weft_expect_errors file message)
  foreach(name IN LISTS ARGN)
    weft_add_compiler_test(${name} "${CMAKE_CURRENT_SOURCE_DIR}/expect_error.py" "${message}"
      "${CMAKE_CXX_COMPILER}" -D${name} "${CMAKE_CURRENT_SOURCE_DIR}/${file}.cpp")
  endforeach()
endfunction()

weft_expect_errors(refused_loops "for a begin and an end write (weft::Range range)"
  begin_end_uint32 begin_end_int begin_end_size_t begin_end_auto begin_end_wrapped)
weft_expect_errors(refused_loops "a loop never runs a Task" task_from_for task_from_range task_from_for_each)
weft_expect_errors(refused_loops "parameters are too narrow for the values" narrow_scan narrow_reduce)

weft_expect_errors(wrong_callables "a job's function takes no arguments"
  parameter_to_schedule arguments_to_async parameter_to_blocking parameter_to_spawn parameter_to_add)
weft_expect_errors(wrong_callables "not the result of calling one" result_to_schedule result_to_add)
weft_expect_errors(wrong_callables "this takes a function, not a Task" task_to_schedule task_to_spawn)
weft_expect_errors(wrong_callables "a member function needs its object" member_to_schedule)
weft_expect_errors(wrong_callables "hand it over with std::move" uncopyable_to_async)
weft_expect_errors(wrong_callables "launch takes a Task" function_to_launch)
weft_expect_errors(wrong_callables "each arm of join is a function" parameter_to_join)
weft_expect_errors(wrong_callables "a continuation takes the value" nothing_to_then)
weft_expect_errors(wrong_callables "when takes a function" void_to_when)
weft_expect_errors(wrong_callables "blocking takes a plain function" task_to_blocking)
weft_expect_errors(wrong_callables "takes one item" nothing_to_for_each)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  weft_expect_error(temporary_handle "name the JobHandle first, then await the name")
  weft_expect_error(temporary_future "name the Future first, then await the name")
endif()

# A macro reaches every header that follows it, so one file shows what it does to them all.
set(macros_with_arguments
  check checkf verify ensure TEXT  # Unreal
  require                          # Apple
  min max Yield GetCurrentTime     # Windows
  foreach                          # Qt
  major minor)                     # glibc and the BSDs
set(macros_without
  PI INDEX_NONE                                          # Unreal
  nil Nil YES NO                                         # Apple
  near far small interface IN OUT ERROR DELETE OPTIONAL  # Windows
  slots signals emit forever                             # Qt
  None Status Bool True False Success Always Above Below # X11
  I linux unix)                                          # C and GNU
list(TRANSFORM macros_with_arguments REPLACE ".+" "#undef \\0\n#define \\0(...) CLASH\n")
list(TRANSFORM macros_without REPLACE ".+" "#undef \\0\n#define \\0 CLASH\n")
string(JOIN "" macros ${macros_with_arguments} ${macros_without})

list(TRANSFORM headers REPLACE ".+" "#include <\\0>\n" OUTPUT_VARIABLE includes)
string(JOIN "" includes ${includes})

file(GLOB_RECURSE all_headers "${PROJECT_SOURCE_DIR}/include/weft/*")
set(standard_includes "")
foreach(header IN LISTS all_headers)
  file(STRINGS "${header}" lines REGEX "^#include <[a-z_.]+>$")
  list(APPEND standard_includes ${lines})
endforeach()
list(REMOVE_DUPLICATES standard_includes)
list(JOIN standard_includes "\n" standard_includes)
configure_file(after_macros.cpp.in after_macros.cpp @ONLY)

set(warnings -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wundef -Werror)
find_program(WEFT_CLANG NAMES clang++-19 clang++)
find_program(WEFT_MINGW x86_64-w64-mingw32-g++-posix)

# Disabled if there is no such compiler.
function(weft_expect_no_warning name compiler)
  weft_add_compiler_test(${name} "${compiler}" ${warnings} ${ARGN})
  if(NOT compiler)
    set_tests_properties(headers.${name} PROPERTIES DISABLED ON)
  endif()
endfunction()

set(instantiations "${CMAKE_CURRENT_SOURCE_DIR}/instantiations.cpp")
weft_expect_no_warning(instantiations "${CMAKE_CXX_COMPILER}" "${instantiations}")
weft_expect_no_warning(instantiations_with_clang "${WEFT_CLANG}" "${instantiations}")
weft_expect_no_warning(after_macros "${CMAKE_CXX_COMPILER}" after_macros.cpp)
weft_expect_no_warning(after_windows_h "${WEFT_MINGW}" after_macros.cpp)
weft_expect_no_warning(after_windows_h_as_plugin "${WEFT_MINGW}" after_macros.cpp -DWEFT_SHARED -fno-exceptions -fno-rtti)
