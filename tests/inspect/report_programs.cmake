# For run.sh, whose tests need Node.js and Chromium and so are not CTest's.
add_custom_target(profile_samples)
foreach(program IN ITEMS sample_profiles unchanged_program)
  add_executable(${program} EXCLUDE_FROM_ALL ${program}.cpp)
  target_include_directories(${program} PRIVATE "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${program} PRIVATE weft::weft)
  add_dependencies(profile_samples ${program})
endforeach()
