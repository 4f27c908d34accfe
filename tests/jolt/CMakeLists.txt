if(NOT TARGET Jolt::Jolt)
  return()
endif()

set(sources jobs_test.cpp)
# ThreadSanitizer cannot see how a prebuilt Jolt orders its threads. The job tests use only its inline code.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  list(APPEND sources physics_test.cpp)
endif()

weft_add_tests(jolt ${sources})
target_include_directories(jolt_tests PRIVATE "${PROJECT_SOURCE_DIR}/examples")
target_link_libraries(jolt_tests PRIVATE Jolt::Jolt)
