# A user's project, with weft from WEFT_GIT_URL, from the folder WEFT_SOURCE, or else from an install.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()

# Some engines build these themselves.
if(OWN_BOOST)
  add_subdirectory(own_boost)
endif()
if(OWN_TRACY)
  add_subdirectory(own_tracy)
endif()

if(WEFT_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY "${WEFT_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(weft)
elseif(WEFT_SOURCE)
  add_subdirectory("${WEFT_SOURCE}" weft)
else()
  find_package(weft 0.1 REQUIRED ${WEFT_COMPONENTS})
endif()

# The README's program, which the test puts here.
add_executable(readme readme.cpp)
target_link_libraries(readme PRIVATE weft::weft)

# The same as a game's shared library, whose main() the launcher takes for its own.
add_library(game SHARED EXCLUDE_FROM_ALL readme.cpp)
target_link_libraries(game PRIVATE weft::weft)
target_link_options(game PRIVATE LINKER:-z,text,--no-undefined)
file(CONFIGURE OUTPUT launcher.cpp CONTENT "")
add_executable(launcher EXCLUDE_FROM_ALL launcher.cpp)
target_link_libraries(launcher PRIVATE game)

file(GLOB sources examples/frame/*.cpp)
add_executable(frame EXCLUDE_FROM_ALL ${sources})
target_include_directories(frame PRIVATE examples)
target_link_libraries(frame PRIVATE weft::weft)

if(WEFT_TRACY)
  add_executable(zones zones.cpp)
  target_link_libraries(zones PRIVATE weft::weft)
  if(NOT OWN_TRACY)
    target_sources(zones PRIVATE tracy_viewer.cpp)
  endif()
  target_link_libraries(zones PRIVATE Tracy::TracyClient)
endif()
