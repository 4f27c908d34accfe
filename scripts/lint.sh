#!/usr/bin/env bash
# Checks the format and the layers, and runs mypy and ruff on all Python and clang-tidy on all C++. Arguments
# narrow clang-tidy to some of the groups that are named below.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
source "$root/scripts/common.sh"
cd "$root"

need "${build_packages[@]}" "${lint_packages[@]}"
need_peers
need_python_linters
scripts/format.sh --check
scripts/check_layers

files() { git ls-files --cached --others --exclude-standard "$@"; }
python_files=$({ files '*.py' && git grep --untracked -l '^#!/usr/bin/env python' -- scripts; } | sort -u)
"${linters}ruff" check --quiet $python_files
# Only gdb's stubs, since the others there would hide mypy's own.
mkdir -p build/lint/stubs && ln -sfn /usr/lib/python3/dist-packages/gdb-stubs build/lint/stubs/gdb
MYPYPATH=build/lint/stubs "${linters}mypy" --strict --scripts-are-modules --cache-dir build/lint/mypy $python_files

# For the files that the build generates.
cmake --preset clang -B build/lint --log-level=WARNING -DWEFT_BUILD_TESTS=OFF >/dev/null

wanted=$*
commands=()
# group NAME FLAGS FILE...: clang-tidy spends most of its time in system headers, so it reads a group as one file.
group() {
  local file index=0
  for file in "${@:3}"; do
    printf '#define main main_%d // NOLINT\n#include "%s"\n#undef main\n' $((index++)) "$root/$file"
  done >"build/lint/$1.cpp"
  [[ $wanted && " $wanted " != *" $1 "* ]] ||
    commands+=("build/lint/$1.cpp -- -std=c++20 $2 -Iinclude -Isrc -Itests -Ibench -Iexamples")
}

group tests "$(printf -- '-DWEFT_%s=nullptr ' {,THROWING_}PLUGIN_PATH STATIC_RUNTIME_{A,B})" \
  $(files 'tests/*_test.cpp' ':!tests/'{platform/{windows,posix},jolt,entt})
group programs '-isystem .deps/prefix/include -fopenmp' \
  $(files {examples,bench/runtimes,tests/{stress,jolt,entt,debugger}}/'*.cpp' 'tests/inspect/*.cpp' ':!tests/inspect/*_test.cpp')
group throwing_plugins '' tests/plugin/*_plugin.cpp
group library -Ibuild/lint/src/inspect $(files 'src/*.cpp' ':!src/platform/'{windows,posix})
group posix -DWEFT_POSIX {src,tests}/platform/posix/*.cpp src/platform/{thread_local,unix/overflow}.cpp
group windows '--target=x86_64-w64-mingw32 -idirafter /usr/include' {src,tests}/platform/windows/*.cpp
group model '-Itests/model/shadow -Itests/model -fno-access-control' tests/model/*.cpp
group manycore '-isystem .deps/prefix/include' bench/manycore/{native,runtimes/*}.cpp
group manycore_model -mfsgsbase bench/manycore/model/*.cpp
group plugins '-fno-exceptions -fno-rtti' tests/*/plugin.cpp
[[ $wanted && " $wanted " != *" c "* ]] ||
  for file in $(files '*.c'); do commands+=("$file -- -std=c99 -Iinclude -Itests -Ibench"); done

printf '%s\n' "${commands[@]}" | xargs -P "$(nproc)" -L 1 clang-tidy-19 --quiet
