#!/usr/bin/env bash
# Uses weft as its users do, outside the checkout. Arguments pick some of the checks that are named below.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
source "$root/scripts/common.sh"

checks=(archive deb components git_url own_boost debug_beside_release own_tracy tracy conan)
(($# == 0)) || checks=("$@")

need "${build_packages[@]}" git pkgconf file ccache
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Most checks compile the same library, so they share a cache.
export CMAKE_GENERATOR=Ninja CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_DIR=${CCACHE_DIR:-$work/cache}
export CCACHE_BASEDIR=$work CCACHE_NOHASHDIR=1

mkdir source
cp -r "$root"/{CMakeLists.txt,LICENSE,conanfile.py,bench,cmake,examples,include,src,tests} source/
cp -r "$root/tests/package/consumer" .
cp -r "$root/examples" consumer/
awk '/^```/ && inside { exit } inside; /^```cpp$/ { inside = 1 }' "$root/README.md" >consumer/readme.cpp

fail() { echo "package test: $*" >&2 && exit 1; }

run() { timeout 300 "$@"; }

# configure FOLDER CMAKE_ARGUMENT...
configure() { cmake -S consumer -B "$1" --log-level=WARNING -DCMAKE_UNITY_BUILD=ON "${@:2}" >/dev/null; }

# run_readme FOLDER CMAKE_ARGUMENT...
run_readme() {
  configure "$@"
  cmake --build "$1"
  run "$1/readme"
}

# Makes the packages of the release build, and unpacks the archive.
make_packages() {
  [[ ! -d packages ]] || return 0
  CMAKE_CXX_COMPILER_LAUNCHER= build release weft
  cpack --config "$root/build/release/CPackConfig.cmake" -B packages
  mkdir archive
  tar -xf packages/*.tar.gz -C archive --strip-components=1
}

check_archive() {
  make_packages
  run_readme from_archive -DCMAKE_PREFIX_PATH="$work/archive"
  cmake --build from_archive --target frame launcher
  run from_archive/frame --quick
  run from_archive/launcher
  [[ $(nm -DC --defined-only from_archive/libgame.so) != *" T weft::"* ]] || fail "a game's library exports weft"
}

check_deb() {
  make_packages
  dpkg-deb --extract packages/*.deb deb
  read -ra flags < <(pkg-config --cflags --libs "$(find deb -name weft.pc)")
  g++ -std=c++20 consumer/readme.cpp "${flags[@]}" -o from_deb
  run ./from_deb
}

check_components() {
  make_packages
  configure components -DCMAKE_PREFIX_PATH="$work/archive" -DWEFT_COMPONENTS='OPTIONAL_COMPONENTS;nonsense'
  if configure components -DWEFT_COMPONENTS='COMPONENTS;nonsense' 2>error; then fail "found a component"; fi
  grep -q 'weft has no components' error || fail "$(<error)"
}

has_shadow_stack_mark() { [[ $(readelf --notes "$1") == *SHSTK* ]]; }

check_git_url() {
  git -C source init --quiet --initial-branch=main
  git -C source add .
  git -C source -c user.name=test -c user.email= -c commit.gpgsign=false commit --quiet --message snapshot
  local protection=''
  [[ $(uname -m) != x86_64 ]] || protection=-fcf-protection=full  # As Ubuntu and Fedora do by default.
  run_readme from_git -DWEFT_GIT_URL="file://$work/source" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    -DCMAKE_CXX_FLAGS=$protection
  cmake --build from_git --target launcher
  run from_git/launcher

  if [[ $protection ]]; then
    has_shadow_stack_mark "$(find from_git -name scheduler.cpp.o)" || fail "the compiler marks nothing"
    ld -r --whole-archive "$(find from_git -name libweft.a)" -o whole.o
    ! has_shadow_stack_mark whole.o || fail "weft claims to keep a shadow stack"
  fi

  # As a subproject, weft leaves its parent alone.
  local command added
  command=$(grep '"command".*readme\.dir' from_git/compile_commands.json)
  added=$(grep -oE ' -[^ ]+' <<<"$command" | grep -vE '^ -(isystem$|fcf-prot|std=|pthread$|o$|c$)' || true)
  [[ -z $added ]] || fail "weft added flags: $added"
  [[ $(ctest --test-dir from_git --show-only) == *"Total Tests: 0"* ]] || fail "weft added tests"
  [[ $(cd from_git/_deps && echo *) == "weft-build weft-src weft-subbuild" ]] || fail "weft downloaded something"
  [[ -z $(find from_git/_deps/weft-build -type f -executable) ]] || fail "weft built programs"
  cmake --install from_git --prefix installed
  [[ ! -e installed ]] || fail "weft added install rules"
}

check_own_boost() {
  local own=(-DOWN_BOOST=ON -DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON --no-warn-unused-cli)
  run_readme own_boost "${own[@]}" -DWEFT_SOURCE="$work/source"
  make_packages
  run_readme own_boost_installed "${own[@]}" -DCMAKE_PREFIX_PATH="$work/archive"
}

check_debug_beside_release() {
  make_packages
  cp -r archive both
  cmake -S source -B debug --log-level=WARNING -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG= \
    -DWEFT_BUILD_{TESTS,EXAMPLES,BENCHMARKS}=OFF
  cmake --build debug
  cmake --install debug --prefix both >/dev/null
  cmp {archive,both}/lib/libweft.a
  cmp {archive,both}/lib/pkgconfig/weft.pc
  [[ $(pkg-config --libs both/lib/pkgconfig/weftd.pc) == *"-lweftd "* ]] || fail "weftd.pc is wrong"
  run_readme uses_debug -DCMAKE_PREFIX_PATH="$work/both" -DCMAKE_BUILD_TYPE=Debug
  grep -q libweftd.a uses_debug/build.ninja || fail "a debug build took the release library"
  configure uses_release -DCMAKE_PREFIX_PATH="$work/both" -DCMAKE_BUILD_TYPE=Release
  grep -q libweft.a uses_release/build.ninja || fail "a release build took the debug library"
}

# The job shows twice, since its zone ends at the park. The long name is cut short.
expect_zones() {
  local zones
  zones=$(run "$@" | sed -E 's/^x{1024}$/long name/')
  [[ $zones == $'parked job\nparked job\nlong name\nlast zone' ]] || fail "Tracy was told: $zones"
}

check_own_tracy() {
  run_readme own_tracy -DWEFT_SOURCE="$work/source" -DWEFT_TRACY=ON -DOWN_TRACY=ON >/dev/null
  expect_zones own_tracy/zones
  run_readme own_tracy -DTRACY_ENABLE=OFF
  [[ -z $(run own_tracy/zones) ]] || fail "zones without TRACY_ENABLE"
}

# Tracy's client listens on every interface and broadcasts, so it gets a network with only loopback in it.
check_tracy() {
  need iproute2
  local package version isolated=(unshare --net)
  ((EUID == 0)) || isolated+=(--map-root-user)
  for package in tracy-client=0.11.1 tracy-profiler-client=0.13.1; do
    version=tracy-${package#*=}
    need_conda "$version" --no-deps "$package"
    configure "$version" -DWEFT_SOURCE="$work/source" -DWEFT_TRACY=ON -DCMAKE_PREFIX_PATH="$root/.deps/$version"
    cmake --build "$version" --target zones
    TRACY_NO_SYS_TRACE=1 TRACY_NO_INVARIANT_CHECK=1 \
      expect_zones "${isolated[@]}" sh -c 'ip link set lo up && exec "$0"' "$version/zones"
    # The packages hold no client that was built this way, so it can only be compiled.
    g++ -std=c++20 -fsyntax-only -DWEFT_TRACY -DTRACY_{ENABLE,ON_DEMAND} -Isource/{include,src} \
      -isystem"$root/.deps/$version"/include{,/tracy} source/src/inspect/record/tracy.cpp
  done
}

# conan_create ARGUMENT...: with no remote, and a home of its own.
conan_create() {
  need_conda conan conan=2.26
  export CONAN_HOME=$work/conan_home
  local conan=$root/.deps/conan/bin/conan
  if [[ ! -d conan_user ]]; then
    cp -r consumer conan_user
    cp "$root/tests/package/conan/uses_weft.py" conan_user/conanfile.py
    cp "$root/tests/package/conan/system_boost.py" .
    "$conan" profile detect -vquiet >/dev/null
    "$conan" create system_boost.py --no-remote -vwarning
  fi
  "$conan" create source --no-remote -vwarning --test-folder "$work/conan_user" -s compiler.cppstd=20 \
    -c tools.cmake.cmaketoolchain:generator=Ninja -c tools.build:jobs="${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$@"
}

check_conan() { conan_create -s build_type=Debug; }

check_conan_shared() { conan_create -o 'weft/*:shared=True'; }

for check in "${checks[@]}"; do
  echo "== $check"
  "check_$check"
done
