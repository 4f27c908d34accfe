#!/bin/sh
# Runs an AArch64 program under qemu-user: run-arm.sh PROGRAM [ARGUMENT...]
# Set QEMU_PAGESIZE to try another page size.
#
# A death test starts its own program again through argv[0], which the host's kernel cannot run. So
# argv[0] is this script, and the program's path travels in the environment.
set -eu

if [ -z "${WEFT_EMULATED_PROGRAM:-}" ]; then
  export WEFT_EMULATED_PROGRAM="$1"
  shift
fi
exec qemu-aarch64 -L /usr/aarch64-linux-gnu -0 "$0" "$WEFT_EMULATED_PROGRAM" "$@"
