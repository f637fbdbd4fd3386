#!/usr/bin/env bash
# The formatter, the linters and the type checker. It needs a configured build/.
set -euo pipefail
cd "$(dirname "$0")/.."

git ls-files -z '*.cpp' '*.hpp' '*.cu' '*.cuh' ':!tests/released' | xargs -0 clang-format --dry-run --Werror
git ls-files -z '*.sh' '*.bash' .ci/run | xargs -0 shellcheck
git ls-files -z '*.py' | xargs -0 pyflakes3
# JavaScript, by the types in its comments. The distributions' ESLint is too old to parse it.
tsc --project api/web/page/jsconfig.json
mypy --strict --no-warn-unused-ignores --python-version 3.10 setup.py tools/*.py tools/camera api/python/camlane api/examples/*.py

# The build's batches, so that the heavy headers are read once for many files.
sed -n 's/^ *"file": "\(.*\.c[px][px]\)",\?$/\1/p' build/compile_commands.json | sort -u |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy -p build --quiet --extra-arg=-DHWY_COMPILE_ONLY_STATIC --extra-arg=-w 2> >(grep -v 'warnings\? generated' >&2)
clang-tidy --quiet api/examples/*.cpp -- -std=c++17 -Iapi/include -isystem /usr/include/opencv4 2>/dev/null
