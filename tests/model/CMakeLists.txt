# Runs weft's own sources under Relacy. docs/verification.md explains how, and what that shows.

option(WEFT_MODEL_CHECKS "Build the model checks, which need Relacy and Linux" OFF)
if(NOT WEFT_MODEL_CHECKS)
  return()
endif()

find_path(WEFT_RELACY_INCLUDE_DIR relacy/relacy.hpp REQUIRED)

set(src "${PROJECT_SOURCE_DIR}/src")
get_target_property(shipped weft WEFT_FIBER_SOURCES)
set_source_files_properties(${shipped} PROPERTIES UNITY_GROUP base)
foreach(layer IN ITEMS base scheduler sync parallel flow)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${src}/${layer}/*.cpp")
  list(REMOVE_ITEM sources "${src}/base/stopwatch.cpp")
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${layer})
  list(APPEND shipped ${sources})
endforeach()
file(GLOB checks CONFIGURE_DEPENDS *_checks.cpp)

add_executable(weft_model checker.cpp main.cpp os.cpp ${checks} ${shipped})
target_include_directories(weft_model PRIVATE shadow . "${src}" "${PROJECT_SOURCE_DIR}/include")
target_include_directories(weft_model SYSTEM PRIVATE "${WEFT_RELACY_INCLUDE_DIR}")
target_link_libraries(weft_model PRIVATE Boost::context)
target_link_options(weft_model PRIVATE LINKER:--wrap=pthread_mutex_lock,--wrap=pthread_mutex_unlock)
# Relacy moves between stacks by longjmp, which a fortified build refuses.
target_compile_options(weft_model PRIVATE -O1 -U_FORTIFY_SOURCE "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")

set_target_properties(weft_model PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(main.cpp os.cpp ${checks} PROPERTIES UNITY_GROUP checks)
# Relacy has no public way to make an atomic that was always there, or to leave `new` alone.
set_source_files_properties(checker.cpp PROPERTIES COMPILE_OPTIONS -fno-access-control)

foreach(group IN ITEMS deque ring spin_lock parker parking_lot counter timer permits mutex sleep park fibers
                       shutdown loan scope join loop completion overlap group channel)
  add_test(NAME model.${group} COMMAND weft_model ${group}.)
  set_tests_properties(model.${group} PROPERTIES LABELS model TIMEOUT 300)
endforeach()

# The checker must be able to fail, so one small file goes through all its weakenings.
add_test(NAME model.weakened
  COMMAND "${PROJECT_SOURCE_DIR}/scripts/weaken_orders" --program $<TARGET_FILE:weft_model>
          --checks ring. --all-caught ring.hpp)
set_tests_properties(model.weakened PROPERTIES LABELS model TIMEOUT 300)
