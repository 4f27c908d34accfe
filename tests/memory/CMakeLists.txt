if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  return()  # That runtime's operator new cannot be replaced.
endif()

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
weft_add_tests(memory ${sources})
