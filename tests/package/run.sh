#!/usr/bin/env bash
# Uses weft as its users do, outside the checkout: builds and runs the frame example from the archive
# (find_package), from the .deb (pkg-config) and from a git URL (FetchContent).
# An argument names the preset whose library is packaged. The default, release, is what users get.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
source "$root/scripts/common.sh"

need git pkgconf file
preset=${1:-release}
build "$preset" weft
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() { echo "package test: $*" >&2 && exit 1; }

# build_consumer FOLDER CMAKE_ARGUMENT...
build_consumer() {
  cmake -S consumer -B "$1" -G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}"
  cmake --build "$1"
}

run_frame() { timeout 300 "$1" --quick; }

cp -r "$root/tests/package/consumer" .
cp -r "$root/examples" consumer/
cpack --config "$root/build/$preset/CPackConfig.cmake" -B packages

echo "== The archive, through find_package"
mkdir archive
tar -xf packages/*.tar.gz -C archive --strip-components=1
build_consumer from_archive -DCMAKE_PREFIX_PATH="$work/archive" -DCMAKE_CXX_FLAGS=-O0
run_frame from_archive/frame

echo "== The .deb, through pkg-config"
dpkg-deb --extract packages/*.deb deb
read -ra flags < <(pkg-config --cflags --libs "$(find deb -name weft.pc)")
g++ -std=c++20 -O0 -Iconsumer/examples consumer/examples/frame/*.cpp "${flags[@]}" -o from_deb
run_frame ./from_deb

echo "== A git URL, through FetchContent"
git init --quiet --initial-branch=main repository
cp -r "$root"/{CMakeLists.txt,LICENSE,bench,cmake,examples,include,src,tests} repository/
git -C repository add .
git -C repository -c user.name=test -c user.email= -c commit.gpgsign=false commit --quiet --message snapshot
build_consumer from_git -DWEFT_GIT_URL="file://$work/repository" -DCMAKE_CXX_FLAGS=-O0
run_frame from_git/frame

echo "== As a subproject, weft leaves its parent alone"
command=$(grep '"command".*frame\.dir' from_git/compile_commands.json)
added=$(grep -oE ' -[^ ]+' <<<"$command" | grep -vE '^ -(I|O0$|std=|pthread$|o$|c$)' || true)
[[ -z $added ]] || fail "weft added flags: $added"
[[ $(ctest --test-dir from_git --show-only) == *"Total Tests: 0"* ]] || fail "weft added tests"
[[ $(cd from_git/_deps && echo *) == "weft-build weft-src weft-subbuild" ]] || fail "weft downloaded something"
[[ -z $(find from_git/_deps/weft-build -type f -executable) ]] || fail "weft built programs"
cmake --install from_git --prefix installed
[[ ! -e installed ]] || fail "weft added install rules"
