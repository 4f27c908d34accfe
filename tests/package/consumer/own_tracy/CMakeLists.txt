# Stands in for Tracy's source tree, with the same target and options.
option(TRACY_ENABLE "" ON)
add_library(TracyClient INTERFACE)
add_library(Tracy::TracyClient ALIAS TracyClient)
target_include_directories(TracyClient INTERFACE .)
target_compile_definitions(TracyClient INTERFACE $<$<BOOL:${TRACY_ENABLE}>:TRACY_ENABLE>)
