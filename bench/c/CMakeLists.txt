# bench_c: what work costs through the C interface, over what it costs from C++.

add_executable(bench_c main.cpp from_c.c)
target_include_directories(bench_c PRIVATE "${PROJECT_SOURCE_DIR}/bench")
target_link_libraries(bench_c PRIVATE weft::weft)
set_target_properties(bench_c PROPERTIES C_STANDARD 99 UNITY_BUILD OFF)
add_dependencies(benchmarks bench_c)
