target_sources(weft PRIVATE context.cpp exception_runtimes.cpp thread_local.cpp)

if(WIN32)
  file(GLOB sources CONFIGURE_DEPENDS windows/*.cpp)
  target_link_libraries(weft PRIVATE synchronization winmm)
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  file(GLOB sources CONFIGURE_DEPENDS linux/*.cpp)
  if(NOT TARGET Boost::context)
    # GLOBAL, because programs in other folders link it through a static weft.
    find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context GLOBAL)
  endif()
  target_link_libraries(weft PRIVATE Boost::context)
else()
  message(FATAL_ERROR "weft runs on Linux and Windows; src/platform has no port to ${CMAKE_SYSTEM_NAME}.")
endif()

target_sources(weft PRIVATE ${sources})

# What it takes to switch fibers. The model checks compile these themselves, and stand in for the rest.
set(fiber_sources context.cpp exception_runtimes.cpp linux/native_fiber.cpp linux/guarded_stack.cpp)
list(TRANSFORM fiber_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
set_target_properties(weft PROPERTIES WEFT_FIBER_SOURCES "${fiber_sources}")
