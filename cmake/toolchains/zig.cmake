# Compiles for the system that ZIG_TARGET names, such as aarch64-macos.14.0, with the headers that zig brings.
# scripts/cross.sh uses it. Nothing can be run, and there is no Boost.Context to link.

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG_TARGET)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR "${ZIG_TARGET}")
if(ZIG_TARGET MATCHES "-macos")
  set(CMAKE_SYSTEM_NAME Darwin)
  set(CMAKE_INSTALL_NAME_TOOL /bin/false CACHE FILEPATH "Only a shared library would need it")
elseif(ZIG_TARGET MATCHES "-freebsd")
  set(CMAKE_SYSTEM_NAME FreeBSD)
elseif(ZIG_TARGET MATCHES "-netbsd")
  set(CMAKE_SYSTEM_NAME NetBSD)
endif()

cmake_path(SET zig NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../.deps/zig/bin/zig")
set(CMAKE_C_COMPILER "${zig}" cc -target ${ZIG_TARGET})
set(CMAKE_CXX_COMPILER "${zig}" c++ -target ${ZIG_TARGET})
foreach(language IN ITEMS C CXX)
  # To find these out CMake would link a program, for which zig spends a minute building libc++.
  set(CMAKE_${language}_COMPILER_ID_RUN ON)
  set(CMAKE_${language}_COMPILER_ID Clang)
  set(CMAKE_${language}_COMPILER_VERSION 20.1)
  set(CMAKE_${language}_STANDARD_COMPUTED_DEFAULT 17)
  set(CMAKE_${language}_EXTENSIONS_COMPUTED_DEFAULT ON)

  set(CMAKE_${language}_FLAGS_INIT "-fno-sanitize=undefined -g0")  # zig turns both on.
  set(CMAKE_${language}_ARCHIVE_CREATE "\"${zig}\" ar qcs <TARGET> <OBJECTS>")
  set(CMAKE_${language}_ARCHIVE_FINISH "")
endforeach()

set(CMAKE_FIND_ROOT_PATH "${CMAKE_BINARY_DIR}")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

# The host's Boost headers serve, but none of those beside them.
if(NOT TARGET Boost::context)
  file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/host")
  file(CREATE_LINK /usr/include/boost "${CMAKE_BINARY_DIR}/host/boost" SYMBOLIC)
  add_library(Boost::context INTERFACE IMPORTED GLOBAL)
  set_target_properties(Boost::context PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_BINARY_DIR}/host")
endif()
