#!/usr/bin/env bash
# Cross-builds weft and runs its tests: for Windows under Wine, and for AArch64 Linux under qemu-user. For macOS
# and the BSDs it only compiles. Needs Debian on x86-64, and installs the packages that are missing.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
source "$root/scripts/common.sh"
cd "$root"

usage() {
  cat <<'END'
usage: ./dev cross [--slice] [windows|arm|macos|bsd]

Without a target it does them all. macos and bsd are compiled, and not run.
--slice is unoptimised. It builds only the platform tests, and for macOS only the library on AArch64.
END
}

cross_packages=(cmake ninja-build python3 googletest)
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Downloads with package lists of its own, so that the host needs no second architecture.
unpack_arm_boost() (
  [[ ! -d .deps/arm64 ]] || return 0
  local work version package
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  mkdir -p .deps "$work"/{lists,cache/archives}/partial
  cd "$work"
  touch status
  ((EUID != 0)) || chown _apt .  # When root runs apt, it downloads as this user.
  local options=(-o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o "Dir::Cache=$work/cache"
                 -o "Dir::State::Lists=$work/lists" -o "Dir::State::status=$work/status")
  apt-get "${options[@]}" -qq update
  version=$(apt-cache "${options[@]}" depends libboost-context-dev |
            sed -n 's/.*Depends: libboost-context\(.*\)-dev.*/\1/p')
  apt-get "${options[@]}" -qq download "libboost$version-dev:arm64" "libboost-context$version-dev:arm64"
  for package in *.deb; do dpkg-deb -x "$package" arm64; done
  mv arm64 "$root/.deps/"
)

cross_build() {
  cmake -S . -B "$folder" -G Ninja --log-level=WARNING --toolchain "$root/cmake/toolchains/$target.cmake" \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DWEFT_BUILD_BENCHMARKS=OFF "${options[@]}"
  cmake --build "$folder"
}

# run_tests [LABEL]. To CTest a whole folder is one test, so it would not mention skipped cases.
run_tests() {
  ctest --test-dir "$folder" --parallel "$CMAKE_BUILD_PARALLEL_LEVEL" --output-on-failure --no-tests=error \
    ${1:+--label-regex "^($1)\$"}
  sed -n '/: Skipped/,/^\[  SKIPPED \]/p' "$folder/Testing/Temporary/LastTest.log"
}

cross_windows() (
  need "${cross_packages[@]}" g++-mingw-w64-x86-64-posix wine wine64
  cross_build
  # No dialogs, no Mono or Gecko, and no menu entries. Wine's debugger stays: it is what ends the process
  # after a crash on a fiber, where Wine itself ends only the thread.
  unset DISPLAY WAYLAND_DISPLAY
  export WINEPREFIX=$root/build/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe="
  mkdir -p "$WINEPREFIX"
  # One server for the whole run. Started by a test, Wine's services would hold that test's output open.
  # A server belongs to its prefix, so this leaves any other use of Wine alone.
  trap 'wineserver --kill || true' EXIT
  wineserver --persistent=60 || true  # Fails if an interrupted run has left one, which serves as well.
  wineboot >build/wineboot.log 2>&1
  run_tests
)

cross_arm() (
  need "${cross_packages[@]}" g++-aarch64-linux-gnu qemu-user gdb-multiarch
  unpack_arm_boost
  cross_build
  ulimit -c 0
  run_tests
  for page_size in 16384 65536; do
    echo "With $page_size-byte pages:"
    # With 64 KB pages, QEMU 7.2 crashes any program that calls std::locale::global, as a test of the quota does.
    # With either size, glibc finds no main thread's stack in QEMU's /proc/self/maps.
    GTEST_FILTER='-CpuQuota.*:Thread.FindsItsStack' QEMU_PAGESIZE=$page_size run_tests platform
  done
)

# compile_with_zig ZIG_TARGET CMAKE_TARGET...
compile_with_zig() {
  need "${cross_packages[@]}" libboost-context-dev
  need_conda zig zig=0.15.2
  export ZIG_GLOBAL_CACHE_DIR=$root/build/zig-cache ZIG_LOCAL_CACHE_DIR=$root/build/zig-cache
  folder=build/$1
  cmake -S . -B "$folder" -G Ninja --log-level=WARNING --toolchain "$root/cmake/toolchains/zig.cmake" \
    -DZIG_TARGET="$1" -DCMAKE_BUILD_TYPE=Release -DCMAKE_COMPILE_WARNING_AS_ERROR=ON \
    -DWEFT_BUILD_{BENCHMARKS,EXAMPLES}=OFF -DCMAKE_CXX_FLAGS_RELEASE=-O0 -DWEFT_TEST_FOLDERS=headers
  cmake --build "$folder" --target "${@:2}"
}

cross_macos() {
  local system=aarch64-macos.14.0
  compile_with_zig $system weft
  local zig=("$root/.deps/zig/bin/zig" c++ -target $system -std=c++20 -fno-sanitize=undefined -g0)
  "${zig[@]}" -Iinclude -Wall -Wextra -Werror -c tests/headers/instantiations.cpp -o "$folder/instantiations.o"
  [[ $suffix != -slice ]] || return 0

  compile_with_zig $system public_headers
  # This shows that the system has every symbol that weft needs, but for Boost's two.
  echo 'extern "C" { void jump_fcontext() {} void make_fcontext() {} } int main() {}' >"$folder/main.cpp"
  "${zig[@]}" "$folder"/{main.cpp,instantiations.o} $(find "$folder/src" -name '*.o') -o "$folder/linked"
  compile_with_zig x86_64-macos.14.0 weft
}

cross_bsd() {
  compile_with_zig x86_64-freebsd weft
  compile_with_zig x86_64-netbsd weft
}

options=("-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG")
suffix=""
targets=()
for argument; do
  case $argument in
    --slice)
      options=(-DCMAKE_CXX_FLAGS_RELEASE=-O0 -DCMAKE_UNITY_BUILD=ON -DWEFT_BUILD_EXAMPLES=OFF
               -DWEFT_TEST_FOLDERS=platform)
      suffix=-slice
      ;;
    windows | arm | macos | bsd) targets+=("$argument") ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
  esac
done
if ((${#targets[@]} == 0)); then
  targets=(windows arm macos)
  [[ $suffix == -slice ]] || targets+=(bsd)
fi

for target in "${targets[@]}"; do
  folder=build/$target$suffix
  "cross_$target"
done
