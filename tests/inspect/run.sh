#!/usr/bin/env bash
# Checks the trace with a real JSON parser, and works the report in headless Chromium.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
source "$root/scripts/common.sh"

need nodejs chromium fonts-dejavu-core
build release profile_samples

export PROGRAMS=$root/build/release/bin
for script in "$root"/tests/inspect/*_test.mjs; do
  timeout 300 node "$script"
done
