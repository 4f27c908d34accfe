# Defines Jolt::Jolt when Jolt Physics is installed. `./dev bench` installs it in .deps/.

find_package(Jolt QUIET)
if(NOT TARGET Jolt::Jolt)
  return()
endif()

# conda-forge ships one Distribution build, but its target turns on the profiler and the debug renderer
# for Release and Debug users, who then fail to link.
get_target_property(jolt_configurations Jolt::Jolt IMPORTED_CONFIGURATIONS)
if(jolt_configurations STREQUAL "DISTRIBUTION")
  get_target_property(jolt_definitions Jolt::Jolt INTERFACE_COMPILE_DEFINITIONS)
  list(FILTER jolt_definitions EXCLUDE REGEX "JPH_PROFILE_ENABLED|JPH_DEBUG_RENDERER")
  set_property(TARGET Jolt::Jolt PROPERTY INTERFACE_COMPILE_DEFINITIONS ${jolt_definitions} JPH_NO_DEBUG)
endif()

# Jolt is built without RTTI, so a class derived from one of its own links only without it too.
set_property(TARGET Jolt::Jolt APPEND PROPERTY INTERFACE_COMPILE_OPTIONS $<IF:$<CXX_COMPILER_ID:MSVC>,/GR-,-fno-rtti>)
