#!/usr/bin/env bash
# Checks the format and the layers, and runs clang-tidy on all C++ files. An argument narrows clang-tidy to
# the translation units whose path matches it, such as `unity_scheduler` or `tests/`.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
source "$root/scripts/common.sh"
cd "$root"

need "${build_packages[@]}" "${lint_packages[@]}"
need_peers
scripts/format.sh --check
scripts/check_layers

# clang-tidy spends most of its time in system headers, so it reads unity translation units.
cmake --preset clang -B build/lint --log-level=WARNING -DCMAKE_UNITY_BUILD=ON -DCMAKE_BUILD_TYPE=Debug \
  -DCMAKE_COMPILE_WARNING_AS_ERROR=OFF -DWEFT_TEST_HEADERS_AND_DOCS=OFF >/dev/null
run-clang-tidy-19 -quiet -j "$(nproc)" -p build/lint "$@"

if (($# == 0)); then
  printf '#include "%s"\n' "$root"/src/platform/windows/*.cpp >build/lint/windows.cpp
  clang-tidy-19 --quiet build/lint/windows.cpp -- --target=x86_64-w64-mingw32 -std=c++20 -Iinclude -Isrc
fi
