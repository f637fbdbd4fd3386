#!/usr/bin/env bash
# Installs what is missing, builds camlane, and runs four built-in cameras to video files.
# Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh build
[[ -e build/CMakeCache.txt ]] || set -- -DCAMLANE_TESTS=OFF "$@"
tools/build.sh "$@"
build/camlane run configs/demo.yaml --duration 5
runs=(configs/out/*/)
echo "The videos are in $PWD/${runs[-1]}"
