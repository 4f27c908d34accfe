file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "/asio_test.cpp$")

find_path(WEFT_ASIO_INCLUDE_DIR asio.hpp)
if(WEFT_ASIO_INCLUDE_DIR AND UNIX AND NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_FLAGS MATCHES "-fno-exceptions")
  list(APPEND sources asio_test.cpp)
  set_source_files_properties(asio_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

weft_add_tests(streaming ${sources})
if(WEFT_ASIO_INCLUDE_DIR AND NOT CMAKE_CROSSCOMPILING)
  target_include_directories(streaming_tests SYSTEM PRIVATE "${WEFT_ASIO_INCLUDE_DIR}")
endif()
