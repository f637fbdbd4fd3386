#!/usr/bin/env bash
# Builds into build/, or into $CAMLANE_BUILD. Arguments go to CMake, as in: tools/build.sh -DCAMLANE_CUDA=OFF
set -euo pipefail
cd "$(dirname "$0")/.."

# A compiler takes up to 2 GB here, which is what bounds the jobs on a small board.
jobs=$(awk -v cores="$(nproc)" '/^MemAvailable/ { fit = int($2 / 2e6); print (fit < 1 ? 1 : fit < cores ? fit : cores) }' /proc/meminfo)
folder=${CAMLANE_BUILD:-build}
[[ -e $folder/CMakeCache.txt ]] || set -- -G Ninja "$@"
cmake -B "$folder" "$@"
cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$jobs}"
