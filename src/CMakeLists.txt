add_library(weft scheduler.cpp)
add_library(weft::weft ALIAS weft)

# The platform layer picks its own sources.
foreach(layer IN ITEMS base scheduler sync parallel flow inspect explore c)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${layer}/*.cpp")
  target_sources(weft PRIVATE ${sources})
endforeach()

# Each layer is one translation unit, unless CMAKE_UNITY_BUILD is OFF. That builds several times faster, and
# lets the hot paths be inlined across files.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set_target_properties(weft PROPERTIES UNITY_BUILD ON)
endif()
set_target_properties(weft PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(layer IN ITEMS platform base scheduler sync parallel flow inspect explore c)
  file(GLOB_RECURSE sources "${layer}/*.cpp")
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${layer})
endforeach()

target_compile_features(weft PUBLIC cxx_std_20)
target_include_directories(weft
  PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")

# A parent's warning flags, and its global names under -Wshadow, leave the headers alone, as when installed.
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(weft PROPERTIES SYSTEM ON)
endif()

find_package(Threads REQUIRED)
target_link_libraries(weft PUBLIC Threads::Threads)

set_target_properties(weft PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  DEFINE_SYMBOL WEFT_BUILDING_SHARED)

# So that a debug library can be installed beside a release one.
if(NOT DEFINED CMAKE_DEBUG_POSTFIX)
  set_target_properties(weft PROPERTIES DEBUG_POSTFIX d)
endif()

if(BUILD_SHARED_LIBS)
  target_compile_definitions(weft INTERFACE WEFT_SHARED)
else()
  target_compile_definitions(weft PRIVATE WEFT_BUILDING_STATIC)
  # So that it can go into a game's shared library.
  if(NOT DEFINED CMAKE_POSITION_INDEPENDENT_CODE)
    set_target_properties(weft PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
endif()

if(WEFT_TRACY)
  if(NOT TARGET Tracy::TracyClient)
    find_package(Tracy CONFIG REQUIRED GLOBAL)
  endif()
  target_link_libraries(weft PRIVATE Tracy::TracyClient)
  target_compile_definitions(weft PRIVATE WEFT_TRACY)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ takes a guard that links itself into a list, and unlinks itself at its end, for a dangling pointer.
  target_compile_options(weft PRIVATE -Wno-dangling-pointer)
  # In a large translation unit it runs out of its budget for inlining before it has dealt with one-line functions.
  target_compile_options(weft PRIVATE --param=early-inlining-insns=30)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$" AND NOT MSVC AND NOT CMAKE_OSX_ARCHITECTURES)
  # Intel's cores from Skylake to Comet Lake decode a jump anew each time if it crosses a 32-byte boundary.
  target_compile_options(weft PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-Wa,>-mbranches-within-32B-boundaries")
endif()

if(MSVC)
  # Fibers migrate, so the address of a thread_local must not be cached across a call.
  target_compile_options(weft PRIVATE /GT)
elseif(BUILD_SHARED_LIBS AND NOT WIN32 AND NOT APPLE)
  # Lets weft inline its own exported functions.
  target_compile_options(weft PRIVATE -fno-semantic-interposition)
endif()

add_subdirectory(platform)
add_subdirectory(inspect)
