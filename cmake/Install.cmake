# Installs the library for find_package and pkg-config, and describes the packages that `cpack` makes.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/weft")

install(TARGETS weft EXPORT weft INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/weft TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT weft NAMESPACE weft:: FILE weftTargets.cmake DESTINATION "${config_folder}")

# The user of a static library links its dependencies too.
set(links_boost OFF)
set(links_tracy OFF)
set(pc_libs "")
if(BUILD_SHARED_LIBS)
  set(pc_cflags "-DWEFT_SHARED")
else()
  if(WIN32)
    set(pc_libs synchronization winmm)
  else()
    set(links_boost ON)
    set(pc_libs boost_context)
  endif()
  if(WEFT_TRACY)
    set(links_tracy ON)
    list(APPEND pc_libs TracyClient)
  endif()
  # A C compiler leaves these out.
  set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(FILTER cxx_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
  list(REMOVE_DUPLICATES cxx_runtime)
  list(APPEND pc_libs ${cxx_runtime})
endif()
list(TRANSFORM pc_libs PREPEND -l)
list(JOIN pc_libs " " pc_libs)

# Both files find the prefix from their own place, so an install can be moved.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
           OUTPUT_VARIABLE pc_includedir)
file(READ cmake/weft.pc.in pc_text)
string(CONFIGURE "${pc_text}" pc_text @ONLY)
set(pc_file "${PROJECT_BINARY_DIR}/pkgconfig/$<CONFIG>/$<TARGET_FILE_BASE_NAME:weft>.pc")
file(GENERATE OUTPUT "${pc_file}" CONTENT "${pc_text}")
configure_file(cmake/weftConfig.cmake.in weftConfig.cmake @ONLY)
write_basic_package_version_file(weftConfigVersion.cmake COMPATIBILITY SameMinorVersion)

install(FILES "${pc_file}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES "${PROJECT_BINARY_DIR}/weftConfig.cmake" "${PROJECT_BINARY_DIR}/weftConfigVersion.cmake"
        DESTINATION "${config_folder}")

if(PROJECT_IS_TOP_LEVEL)
  if(WIN32)
    set(CPACK_GENERATOR ZIP)
  else()
    set(CPACK_GENERATOR TGZ DEB)
  endif()
  set(CPACK_PACKAGE_VENDOR "The weft authors")
  set(CPACK_PACKAGE_CONTACT "The weft authors")
  set(CPACK_DEBIAN_PACKAGE_NAME libweft-dev)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libboost-context-dev)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  include(CPack)
endif()
