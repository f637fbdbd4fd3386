#!/usr/bin/env bash
# Builds the .deb in build-package/, with code for every supported GPU. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh build package
CAMLANE_BUILD=build-package tools/build.sh -DCAMLANE_TESTS=OFF -DCAMLANE_ALL_GPUS=ON "$@"
cpack --config build-package/CPackConfig.cmake -B build-package
