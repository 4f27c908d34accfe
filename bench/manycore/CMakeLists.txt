# A project of its own, since the simulated machine needs weft compiled with other flags. ../scaling.py builds it.
cmake_minimum_required(VERSION 3.25)
project(weft_manycore LANGUAGES CXX)

option(SIMULATED "Run on the model of a many-core machine, and not on the real cores" ON)

include(../../cmake/Development.cmake)
add_subdirectory(../.. weft EXCLUDE_FROM_ALL)
find_package(Threads REQUIRED)
find_package(Taskflow 4 QUIET)

if(SIMULATED)
  if(NOT (LINUX AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU"))
    message(FATAL_ERROR "The simulated machine needs g++ on x86-64 Linux. `./dev bench --native` does not.")
  endif()
  find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)
  file(GLOB sources CONFIGURE_DEPENDS model/*.cpp)
  add_library(machine OBJECT ${sources})
  set_target_properties(machine PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(machine PRIVATE -mfsgsbase)
  target_link_libraries(machine PUBLIC Boost::context ${CMAKE_DL_LIBS})
  target_link_options(machine INTERFACE -no-pie)  # So that addr2line can name a call site.

  # The model stands in for the sanitizer's library, which is not linked, and the code must not look for it.
  set(hooks -g1 -fsanitize=thread -Wno-tsan -U__SANITIZE_THREAD__
            "SHELL:-include \"${CMAKE_CURRENT_SOURCE_DIR}/model/builtins.hpp\"")
  target_compile_options(weft PRIVATE ${hooks})
  target_compile_options(machine INTERFACE ${hooks})
else()
  add_library(machine OBJECT native.cpp)
endif()
target_include_directories(machine PUBLIC ..)

function(add_runtime name library)
  add_executable(on_${name} runtimes/${name}.cpp)
  target_link_libraries(on_${name} PRIVATE machine ${library} Threads::Threads)
endfunction()

add_runtime(weft weft::weft)
if(TARGET Taskflow::Taskflow)
  add_runtime(taskflow Taskflow::Taskflow)
endif()
