#!/usr/bin/env python3
"""Compiles by itself each source that the build batches, since a batch hides a missing include."""

import argparse
import functools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Reading these takes most of the time. A source gets one precompiled only if it includes it anyway.
HEAVY_HEADERS = ["tests/support/workspace.hpp", "media/common.hpp", "pipeline/stage.hpp", "pipeline/base/errors.hpp"]


def includes_in(path: Path) -> list[str]:
    return re.findall(r'^#include "(.+)"$', path.read_text(), re.MULTILINE)


@functools.cache
def headers_of(path: Path) -> frozenset[str]:
    """The project's own, at any depth."""
    names = [name for name in includes_in(path) if (ROOT / name).is_file()]
    return frozenset(names).union(*(headers_of(ROOT / name) for name in names))


def commands_for(build: Path, compiler: str | None, scratch: Path) -> tuple[list[list[str]], list[list[str]]]:
    """Those that precompile headers, and those that then check the sources."""
    precompiled: dict[tuple[str, ...], Path] = {}
    checks = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if "/Unity/" not in entry["file"]:
            continue
        words = shlex.split(entry["command"])
        for source in includes_in(Path(entry["file"])):
            if source.endswith(".cu"):
                # nvcc has no -fsyntax-only, and PTX is the least that it makes.
                checks.append([*words[:words.index("-c")], "--ptx", "-o", os.devnull, source])
                continue
            command = [compiler or words[0], *words[1:words.index("-o")]]
            heavy = next((name for name in HEAVY_HEADERS if name in headers_of(Path(source))), None)
            if heavy is not None:
                stub = precompiled.setdefault(tuple([*command, heavy]), scratch / f"{len(precompiled)}.hpp")
                stub.write_text(f'#include "{heavy}"\n')
                command += ["-include", str(stub)]
            checks.append([*command, "-fsyntax-only", source])
    return [[*key[:-1], "-x", "c++-header", str(stub)] for key, stub in precompiled.items()], checks


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", type=Path, default=Path("build"), help="a configured build folder")
    parser.add_argument("--compiler", help="in place of the build's C++ compiler, such as g++-11")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        headers, commands = commands_for(arguments.build, arguments.compiler, Path(scratch))
        if not commands:
            sys.exit(f"{arguments.build} has no batches")
        if any(list(pool.map(subprocess.call, headers))):
            sys.exit("a header does not compile alone")
        statuses = list(pool.map(subprocess.call, commands))
    print(f"{statuses.count(0)} of {len(commands)} sources compile alone")
    return 1 if any(statuses) else 0


if __name__ == "__main__":
    sys.exit(main())
