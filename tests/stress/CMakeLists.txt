# Built only on request, by `./dev stress` or `cmake --build --preset tsan --target weft_stress`.
# It reads /proc and asks glibc about the heap.
if(LINUX)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(weft_stress EXCLUDE_FROM_ALL ${sources})
  target_include_directories(weft_stress PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(weft_stress PRIVATE weft::weft)
  set_target_properties(weft_stress PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
