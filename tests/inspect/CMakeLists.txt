file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)

# These build their recordings from internals, which a shared library hides.
if(BUILD_SHARED_LIBS)
  list(FILTER sources EXCLUDE REGEX "/(advice|analysis|known_answers|profile|thread_zones)_test.cpp$")
endif()
if(sources)
  weft_add_tests(inspect ${sources})
endif()

include(report_programs.cmake)
