# A user's project. It builds the frame example, with weft from WEFT_GIT_URL or else from an install.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()

if(WEFT_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY "${WEFT_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(weft)
else()
  find_package(weft 0.1 REQUIRED)
endif()

file(GLOB sources examples/frame/*.cpp)
add_executable(frame ${sources})
target_include_directories(frame PRIVATE examples)
target_link_libraries(frame PRIVATE weft::weft)
