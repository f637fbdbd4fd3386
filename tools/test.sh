#!/usr/bin/env bash
# Installs what is missing, builds camlane, and runs every test. Arguments go to CMake.
# CAMLANE_SKIP_TESTS is a regular expression for the names of tests to leave out. The default is the one that builds a
# clone without CUDA, for five minutes more; "^$" runs that too.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh build test
tools/build.sh -DCAMLANE_TESTS=ON "$@"
# One more than the cores, since many tests wait for live cameras.
ctest --test-dir "${CAMLANE_BUILD:-build}" --parallel "$(($(nproc) + 1))" --output-on-failure --exclude-regex "${CAMLANE_SKIP_TESTS:-ACloneBuilds}"
