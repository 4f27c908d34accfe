# The report's page is joined from its parts, and embedded by output/report.cpp.
include("${PROJECT_SOURCE_DIR}/cmake/Embed.cmake")
set(page "${CMAKE_CURRENT_BINARY_DIR}/report_page.html")
weft_inline_includes("${CMAKE_CURRENT_SOURCE_DIR}/output/report/page.html" "${page}")
weft_embed_as_characters("${page}" "${CMAKE_CURRENT_BINARY_DIR}/report_page.inc")
target_include_directories(weft PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

if(WEFT_INSTALL AND LINUX)
  include(GNUInstallDirs)
  install(DIRECTORY debugger/ DESTINATION "${CMAKE_INSTALL_DATADIR}/weft"
          FILES_MATCHING PATTERN "*.py" PATTERN __pycache__ EXCLUDE)
endif()
