# There are three back ends: windows/, linux/ and posix/. The last two share unix/.

if(WIN32)
  set(back_end windows)
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT WEFT_POSIX)
  set(back_end linux)
elseif(UNIX)
  set(back_end posix)
  target_compile_definitions(weft PRIVATE WEFT_POSIX)
else()
  message(FATAL_ERROR "weft needs Windows or a POSIX system; src/platform has no port to ${CMAKE_SYSTEM_NAME}.")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp ${back_end}/*.cpp)
target_sources(weft PRIVATE ${sources})
set_target_properties(weft PROPERTIES WEFT_BACK_END ${back_end})

if(WIN32)
  target_link_libraries(weft PRIVATE synchronization winmm)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS unix/*.cpp)
target_sources(weft PRIVATE ${sources})

if(NOT TARGET Boost::context)
  # GLOBAL, because programs in other folders link it through a static weft.
  find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context GLOBAL)
endif()
target_link_libraries(weft PRIVATE Boost::context)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64)$" AND NOT APPLE)
  # A switch keeps no shadow stack, and lands where no indirect branch may. One object that does not claim
  # otherwise makes the linker drop both marks, and then the loader leaves the checks off. With LTO the
  # object would be marked anew.
  set_property(SOURCE unix/native_fiber.cpp TARGET_DIRECTORY weft
               PROPERTY COMPILE_OPTIONS -fcf-protection=none -fno-lto)
endif()

# What it takes to switch fibers. The model checks compile these themselves, and stand in for the rest.
set(fiber_sources context.cpp exception_runtimes.cpp unix/native_fiber.cpp unix/guarded_stack.cpp
                  unix/thread_stack.cpp ${back_end}/stack_mapping.cpp)
list(TRANSFORM fiber_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
set_target_properties(weft PROPERTIES WEFT_FIBER_SOURCES "${fiber_sources}")
