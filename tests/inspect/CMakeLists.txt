file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)

# These build their recordings from internals, which a shared library hides.
if(BUILD_SHARED_LIBS)
  list(FILTER sources EXCLUDE REGEX "/(advice|analysis|profile|thread_zones)_test.cpp$")
endif()
if(sources)
  weft_add_tests(inspect ${sources})
endif()

# For run.sh, whose tests need Node.js and Chromium and so are not CTest's.
add_library(samples OBJECT EXCLUDE_FROM_ALL sample_profiles.cpp)
target_include_directories(samples PRIVATE "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(samples PUBLIC weft::weft)

add_executable(sample_profiles EXCLUDE_FROM_ALL)
add_executable(sample_profiles_with_page EXCLUDE_FROM_ALL calls_write_report.cpp)
target_link_libraries(sample_profiles PRIVATE samples)
target_link_libraries(sample_profiles_with_page PRIVATE samples)
add_executable(unchanged_program EXCLUDE_FROM_ALL unchanged_program.cpp)
target_link_libraries(unchanged_program PRIVATE weft::weft)
add_custom_target(profile_samples DEPENDS sample_profiles sample_profiles_with_page unchanged_program)
