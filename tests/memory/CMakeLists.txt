file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
weft_add_tests(memory ${sources})

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  # That runtime's operator new cannot be replaced, so it is left out.
  target_link_options(memory_tests PRIVATE -fno-sanitize-link-c++-runtime)
endif()
