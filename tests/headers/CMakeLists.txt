# Each public header must compile alone and without warnings; on Windows, after <windows.h> and its macros.

file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/include/weft/*.hpp")
if(WIN32)
  set(prelude "#include <windows.h>\n")
endif()

function(weft_compile_alone target)
  add_library(${target} OBJECT)
  target_link_libraries(${target} PRIVATE weft::weft)
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  foreach(header IN LISTS ARGN)
    file(CONFIGURE OUTPUT "${header}.cpp" CONTENT "${prelude}#include <${header}>\n")
    target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp")
  endforeach()
endfunction()

if(TARGET Jolt::Jolt AND "weft/jolt.hpp" IN_LIST headers)
  weft_compile_alone(jolt_header weft/jolt.hpp)
  target_link_libraries(jolt_header PRIVATE Jolt::Jolt)
endif()

list(REMOVE_ITEM headers weft/jolt.hpp)
weft_compile_alone(public_headers weft/detail/compiler.hpp ${headers})
