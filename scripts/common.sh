# Functions that ./dev, .ci/run and the scripts share. They expect $root to name the checkout.

build_packages=(g++ cmake ninja-build python3 libboost-context-dev libgtest-dev libasio-dev)
clang_packages=(clang-19 lld-19 libclang-rt-19-dev)
peer_packages=(libtbb-dev libboost-fiber-dev)
lint_packages=(git clang-19 clang-format-19 clang-tidy-19 libomp-19-dev g++-mingw-w64-x86-64-posix
               python3-typeshed)

# need PACKAGE...: installs those of these Debian packages that are missing.
need() {
  if [[ ! -f /etc/debian_version ]]; then
    echo "This needs your system's equivalents of these Debian packages: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# need_conda FOLDER ARGUMENT...: installs packages from conda-forge in .deps/FOLDER, unless they are there.
need_conda() {
  local prefix=$root/.deps/$1 verb=create
  [[ -f $prefix/asked-for && $(<"$prefix/asked-for") == "${*:2}" ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "To install \"${*:2}\" from conda-forge, get micromamba (see the Mamba project's installation guide)." >&2
    return 1
  fi
  [[ ! -d $prefix/conda-meta ]] || verb=install
  micromamba $verb --quiet --yes --prefix "$prefix" --channel conda-forge "${@:2}" && echo "${*:2}" >"$prefix/asked-for"
}

# Installs what weft is compared with, or has an adapter for. Debian lacks three of them.
need_peers() {
  need "${build_packages[@]}" "${peer_packages[@]}"
  # --no-deps keeps conda's libstdc++ off the run path, so every program is timed on the system's.
  need_conda prefix --no-deps taskflow=4.0.0 jolt-physics=5.5.0 entt=3.16.0 ||
    echo "Going on without Taskflow, Jolt and EnTT." >&2
}

# Installs mypy and ruff into .deps/, since Debian 12 has no ruff, and sets $linters to the prefix of their names.
need_python_linters() {
  linters=$root/.deps/linters/bin/
  need_conda linters mypy=2.3 ruff=0.16 && return
  linters=
  command -v mypy >/dev/null && command -v ruff >/dev/null && return
  echo "This needs mypy and ruff on the path, or micromamba to install them with." >&2
  return 1
}

# build PRESET TARGET: configures build/PRESET and builds the target there.
build() {
  need "${build_packages[@]}"
  [[ $1 != clang ]] || need "${clang_packages[@]}"
  cmake -S "$root" --preset "$1" --log-level=WARNING >/dev/null
  cmake --build "$root/build/$1" --target "$2"
}
