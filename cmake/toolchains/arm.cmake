# AArch64 Linux from Debian, run under qemu-user. scripts/cross.sh uses it, and unpacks Boost for it.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)

set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_C_FLAGS_INIT -DWEFT_TEST_EMULATED)
set(CMAKE_CXX_FLAGS_INIT -DWEFT_TEST_EMULATED)

cmake_path(SET arm_packages NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../.deps/arm64")
set(CMAKE_FIND_ROOT_PATH /usr/aarch64-linux-gnu "${arm_packages}")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(Boost_USE_STATIC_LIBS ON)

set(CMAKE_CROSSCOMPILING_EMULATOR "${CMAKE_CURRENT_LIST_DIR}/run-arm.sh")
