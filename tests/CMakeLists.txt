# Each folder of *_test.cpp files becomes one program, <folder>_tests. A folder with its own
# CMakeLists.txt is left to that, and may call weft_add_tests itself.

option(WEFT_TEST_HEADERS_AND_DOCS "Compile each public header alone, and the examples in the manual" ON)
option(WEFT_BUILD_GOOGLETEST "Build GoogleTest, for a standard library that the installed one does not use" OFF)
set(WEFT_TEST_FOLDERS "*" CACHE STRING "The folders of tests to build, as a list of patterns")

include(GoogleTest)

if(WEFT_BUILD_GOOGLETEST OR CMAKE_CROSSCOMPILING)
  set(WEFT_GOOGLETEST_SOURCE /usr/src/googletest CACHE PATH "GoogleTest's sources")
  block()
    set(BUILD_GMOCK OFF)
    set(INSTALL_GTEST OFF)
    set(BUILD_SHARED_LIBS OFF)
    set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
    set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
    add_subdirectory("${WEFT_GOOGLETEST_SOURCE}" googletest EXCLUDE_FROM_ALL SYSTEM)
  endblock()
else()
  find_package(GTest REQUIRED)
endif()

# Builds the sources as one translation unit, and registers the program with CTest under the label `name`.
function(weft_add_tests name)
  set(program ${name}_tests)
  add_executable(${program} ${ARGN})
  target_include_directories(${program} PRIVATE "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${program} PRIVATE weft::weft GTest::gtest_main)
  set_target_properties(${program} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_definitions(${program} PRIVATE $<$<STREQUAL:$<TARGET_PROPERTY:weft,WEFT_BACK_END>,posix>:WEFT_POSIX>)
  if(NOT MSVC AND NOT name MATCHES "^(platform|scheduler)$")
    # Much quicker to compile. Those two look for what an optimiser does across a context switch.
    target_compile_options(${program} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()

  if(CMAKE_CROSSCOMPILING)
    # An emulator is slow to start, so one process runs the whole folder.
    add_test(NAME ${name} COMMAND ${program})
    set_tests_properties(${name} PROPERTIES LABELS ${name} TIMEOUT 900)
  else()
    gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                         PROPERTIES LABELS ${name} TIMEOUT 300)
  endif()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${WEFT_TEST_FOLDERS})
if(BUILD_SHARED_LIBS)
  list(REMOVE_ITEM folders platform base)  # They test internals, which a shared library hides.
endif()
if(NOT WEFT_TEST_HEADERS_AND_DOCS)
  list(REMOVE_ITEM folders headers docs)
endif()

foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*_test.cpp")
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt")
    add_subdirectory(${folder})
  elseif(sources)
    weft_add_tests(${folder} ${sources})
  endif()
endforeach()
