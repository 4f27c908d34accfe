# weft's own sources once more, on an Atomic that counts. Nothing here is timed, so it is not optimised.

set(src "${PROJECT_SOURCE_DIR}/src")
add_library(weft_counted STATIC "${src}/scheduler.cpp")
foreach(layer IN ITEMS platform base scheduler sync parallel flow inspect)
  file(GLOB sources CONFIGURE_DEPENDS "${src}/${layer}/*.cpp" "${src}/${layer}/linux/*.cpp")
  list(REMOVE_ITEM sources "${src}/platform/linux/cpu.cpp" "${src}/inspect/output/report.cpp")
  target_sources(weft_counted PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${layer})
endforeach()
set_target_properties(weft_counted PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(weft_counted PUBLIC shadow . "$<TARGET_PROPERTY:weft,INCLUDE_DIRECTORIES>")
target_compile_options(weft_counted PUBLIC -O0 PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-dangling-pointer>)
target_link_libraries(weft_counted PUBLIC Threads::Threads Boost::context)

add_executable(bench_sharing census.cpp main.cpp operations_per_step.cpp writes_per_job.cpp)
set_target_properties(bench_sharing PROPERTIES UNITY_BUILD ON)
target_link_libraries(bench_sharing PRIVATE weft_counted)
