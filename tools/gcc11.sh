#!/usr/bin/env bash
# tools/test.sh with JetPack 6's compiler, gcc 11, in build-gcc11/, and then each source alone. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh gcc11
# Through the environment, so that what the tests build gets it too.
export CXX=g++-11 CUDAHOSTCXX=g++-11
CAMLANE_BUILD=build-gcc11 CAMLANE_SKIP_TESTS='^$' tools/test.sh -DCAMLANE_WERROR=ON "$@"
tools/compile_alone.py build-gcc11
