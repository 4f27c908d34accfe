# One program per runtime, bench_<runtime>, built by the target `benchmarks`. A peer that is not installed
# is left out. manycore/ is a project of its own.

add_custom_target(benchmarks)

function(weft_add_runtime name)
  add_executable(bench_${name} runtimes/${name}.cpp)
  target_include_directories(bench_${name} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_features(bench_${name} PRIVATE cxx_std_20)
  target_link_libraries(bench_${name} PRIVATE Threads::Threads ${ARGN})
  add_dependencies(benchmarks bench_${name})
endfunction()

find_package(Threads REQUIRED)
find_package(TBB QUIET)
find_package(Taskflow 4 QUIET)
find_package(OpenMP QUIET)
find_package(Boost CONFIG QUIET COMPONENTS fiber)

weft_add_runtime(serial)
weft_add_runtime(weft weft::weft)
# The profiler's simulation is checked on the frame example.
target_sources(bench_weft PRIVATE "${PROJECT_SOURCE_DIR}/examples/frame/crowd.cpp")
target_include_directories(bench_weft PRIVATE "${PROJECT_SOURCE_DIR}/examples")
# Its programs are those of the profiler's tests, and count their work in CPU time.
if(UNIX)
  add_executable(bench_predictions predictions.cpp)
  target_include_directories(bench_predictions PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(bench_predictions PRIVATE weft::weft)
  add_dependencies(benchmarks bench_predictions)
endif()
if(TARGET TBB::tbb)
  weft_add_runtime(tbb TBB::tbb)
endif()
if(TARGET Taskflow::Taskflow)
  weft_add_runtime(taskflow Taskflow::Taskflow)
endif()
if(TARGET OpenMP::OpenMP_CXX)
  weft_add_runtime(openmp OpenMP::OpenMP_CXX)
  # g++ warns about the code that it makes for `omp scan`.
  target_compile_options(bench_openmp PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endif()
if(TARGET Boost::fiber)
  weft_add_runtime(boost_fiber Boost::fiber)
endif()

# Jolt's compiler flags must not reach the other workloads, so weft has a second program for its scenes.
if(TARGET Jolt::Jolt)
  weft_add_runtime(weft_jolt weft::weft Jolt::Jolt)
  weft_add_runtime(jolt Jolt::Jolt)
  foreach(program IN ITEMS bench_weft_jolt bench_jolt)
    target_include_directories(${program} PRIVATE "${PROJECT_SOURCE_DIR}/examples")
  endforeach()
endif()

if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/c")
  add_subdirectory(c)
endif()
