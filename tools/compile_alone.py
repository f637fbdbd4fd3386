#!/usr/bin/env python3
"""Compiles by itself each source that the build batches, since a batch hides a missing include."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def commands_for(build: Path, compiler: str | None) -> list[list[str]]:
    commands = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if "/Unity/" not in entry["file"]:
            continue
        words = shlex.split(entry["command"])
        if entry["file"].endswith(".cu"):
            # nvcc has no -fsyntax-only, and PTX is the least that it makes.
            command = [*words[:words.index("-c")], "--ptx", "-o", os.devnull]
        else:
            command = [compiler or words[0], *words[1:words.index("-o")], "-fsyntax-only"]
        for source in re.findall(r'^#include "(.+)"$', Path(entry["file"]).read_text(), re.MULTILINE):
            commands.append([*command, source])
    return commands


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", type=Path, default=Path("build"), help="a configured build folder")
    parser.add_argument("--compiler", help="in place of the build's C++ compiler, such as g++-11")
    arguments = parser.parse_args()
    commands = commands_for(arguments.build, arguments.compiler)
    if not commands:
        sys.exit(f"{arguments.build} has no batches")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        statuses = list(pool.map(subprocess.call, commands))
    print(f"{statuses.count(0)} of {len(commands)} sources compile alone")
    return 1 if any(statuses) else 0


if __name__ == "__main__":
    sys.exit(main())
