#!/usr/bin/env bash
# Formats all C and C++ files in place. With --check, only says which lines would change.
set -euo pipefail
root=$(dirname "$(realpath "$0")")/..
source "$root/scripts/common.sh"
cd "$root"

case ${1:-} in
  "") mode=(-i) ;;
  --check) mode=(--dry-run -Werror) ;;
  *) echo "usage: ./dev format [--check]" >&2 && exit 2 ;;
esac

need clang-format-19
find include src tests bench examples \( -name '*.[ch]pp' -o -name '*.[ch]' \) -exec clang-format-19 "${mode[@]}" {} +
