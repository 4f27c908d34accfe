# The report's page is put together once. report.cpp embeds it; profile_files.cpp reads it from disk for
# programs that do not link report.cpp.

include("${PROJECT_SOURCE_DIR}/cmake/Embed.cmake")

set(page "${CMAKE_CURRENT_BINARY_DIR}/report_page.html")
weft_inline_includes("${CMAKE_CURRENT_SOURCE_DIR}/output/report/page.html" "${page}")
weft_embed_as_string("${page}" "${CMAKE_CURRENT_BINARY_DIR}/report_page.inc")
target_include_directories(weft PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
set_property(SOURCE output/report.cpp TARGET_DIRECTORY weft PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

set(places "${page}")
if(WEFT_INSTALL)
  include(GNUInstallDirs)
  install(FILES "${page}" DESTINATION "${CMAKE_INSTALL_DATADIR}/weft")
  # The .deb unpacks under /usr, whatever the prefix.
  list(APPEND places "${CMAKE_INSTALL_FULL_DATADIR}/weft/report_page.html" /usr/share/weft/report_page.html)
endif()
list(JOIN places "\",\n\"" places)
weft_write_if_changed("${CMAKE_CURRENT_BINARY_DIR}/report_page_paths.inc" "\"${places}\"\n")

if(WEFT_TRACY)
  find_package(Tracy CONFIG REQUIRED)
  target_link_libraries(weft PRIVATE Tracy::TracyClient)
  target_compile_definitions(weft PRIVATE WEFT_TRACY)
endif()
