#!/usr/bin/env bash
# Installs a build of the library, and uses it from a project that has only C: package.sh BUILD_FOLDER
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$1" --prefix "$work/prefix" >/dev/null
cd "$work"
python3 "$root/tests/docs/extract.py" . "$root/docs/c.md" >/dev/null
mv program_c_*.c game.c

echo "== C, through find_package"
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(game C)
find_package(weft REQUIRED)
add_executable(game game.c)
target_link_libraries(game PRIVATE weft::weft)
END
cmake -S . -B build -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build build
timeout 60 build/game

echo "== C, through pkg-config"
description=$(find prefix -name 'weft*.pc')
read -ra flags < <(pkg-config --cflags --libs "$description")
cc -std=c99 -Wall -Wextra -Wpedantic -Werror game.c "${flags[@]}" -o game
LD_LIBRARY_PATH=$(pkg-config --variable=libdir "$description") timeout 60 ./game
