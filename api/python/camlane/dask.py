"""`camlane batch` on a Dask cluster, with a GPU for each worker.

    with distributed.Client("tcp://scheduler:8786") as client:
        rows = camlane.dask.batch(client, "cams.yaml", ["/data/fleet"], "/data/results")

It needs Dask's `distributed`, which the rest of camlane does not. The manual is docs/batch.md.
"""

from __future__ import annotations

import collections
import importlib
import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ._native import Error

# Not an import statement, so that type checkers do not need Dask either.
distributed: Any = importlib.import_module("distributed")

__all__ = ["batch", "local_cluster"]

_GPU = {"GPU": 1}
# Enough that the workers end together and a lost one costs little, and few enough that a start is rare.
_SHARDS_FOR_A_WORKER = 4
_SOME_FAILED = 1
# A shard fills a GPU, so a worker runs one at a time, however many threads it has.
_turn = threading.Lock()


def local_cluster(gpus: Iterable[int | str]) -> Any:
    """A `SpecCluster` on loopback with a worker for each of these cards, named as in CUDA_VISIBLE_DEVICES."""
    loopback: dict[str, object] = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    workers = {
        f"gpu-{gpu}": {
            "cls": distributed.Nanny,
            "options": {"env": {"CUDA_VISIBLE_DEVICES": str(gpu)}, "nthreads": 1, "resources": _GPU, **loopback},
        }
        for gpu in gpus
    }
    if not workers:
        raise ValueError("a cluster needs at least one GPU")
    scheduler = {"cls": distributed.Scheduler, "options": dict(loopback, dashboard=False)}
    return distributed.SpecCluster(workers=workers, scheduler=scheduler)


def batch(
    client: Any,
    config: str | os.PathLike[str],
    inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    *,
    set: Iterable[str] = (),
    jobs: int | None = None,
    overwrite: bool = False,
    shards: int | None = None,
) -> list[dict[str, Any]]:
    """Replays the inputs into `output` as `camlane batch` does, and returns their rows of its summary.json.

    The workers must see all these paths. A bad input is a row whose status is "failed". It raises
    `camlane.Error` if the config is refused, a shard twice fails to run to its end, or an input is left unfinished.
    """
    paths = [_absolute(path) for path in ([inputs] if isinstance(inputs, (str, os.PathLike)) else inputs)]
    if not paths:
        raise ValueError("there are no inputs")
    if shards is not None and shards < 1:
        raise ValueError(f"shards must be 1 or more, not {shards}")
    arguments = [_absolute(config), *paths, "-o", _absolute(output)]
    arguments += [f"--set={setting}" for setting in ([set] if isinstance(set, str) else set)]
    arguments += [] if jobs is None else [f"--jobs={jobs}"]
    arguments += ["--overwrite"] if overwrite else []

    count = shards or _SHARDS_FOR_A_WORKER * max(len(client.nthreads()), 1)
    # A task that asks for a resource which no worker has would wait for ever.
    workers = client.scheduler_info()["workers"].values()
    needs = _GPU if any("GPU" in worker["resources"] for worker in workers) else None
    # Each task names all the inputs, so that the results have the names that the command would give them.
    commands = [(*arguments, f"--shard={index}/{count}") for index in range(count)]
    tasks = client.map(_run_shard, commands, pure=False, resources=needs, retries=1)
    try:
        distributed.wait(tasks)
        reports = client.gather(tasks)
    finally:
        client.cancel(tasks)
    # The shards took the inputs in turn.
    turns = itertools.zip_longest(*(report["inputs"] for report in reports))
    rows: list[dict[str, Any]] = [row for turn in turns for row in turn if row]
    finished = len({row["input"] for row in rows})
    if any(report["in_all_shards"] != finished for report in reports):
        found = max(report["in_all_shards"] for report in reports)
        raise Error(
            f"the shards found up to {found} inputs and finished {finished}; "
            "do all the workers see the same files, and did none come or go meanwhile?"
        )
    return rows


def _absolute(path: str | os.PathLike[str]) -> str:
    return str(Path(path).absolute())


def _run_shard(arguments: tuple[str, ...]) -> Any:
    """Returns the report that it writes at its end. Python's own failures have the status of a failed input."""
    with tempfile.TemporaryDirectory(prefix="camlane-") as folder:
        path = Path(folder, "shard.json")
        status, log = _run_command(arguments, path)
        report = json.loads(path.read_bytes()) if path.exists() else None
    if report is None or status != (_SOME_FAILED if any(row["status"] == "failed" for row in report["inputs"]) else 0):
        raise Error(f"camlane batch did not finish its shard, and ended with status {status}:\n{log}")
    return report


def _run_command(arguments: tuple[str, ...], report: Path) -> tuple[int, str]:
    """Returns its status and the end of its log. It has its own process, so a crash spares the worker."""
    # If the worker is killed, Dask gives the shard to another, and this one must let go of the GPU.
    command = ["setpriv", "--pdeathsig", "KILL", sys.executable, "-m", "camlane", "batch", *arguments]
    # The worker may have found this package by a change to sys.path.
    places = filter(None, [str(Path(__file__).absolute().parents[1]), os.environ.get("PYTHONPATH")])
    variables = {**os.environ, "PYTHONPATH": os.pathsep.join(places), "CAMLANE_SHARD_REPORT": str(report)}
    last_lines: collections.deque[str] = collections.deque(maxlen=20)
    with _turn, subprocess.Popen(
        command, env=variables, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, errors="backslashreplace"
    ) as process:
        for line in process.stderr or ():
            sys.stderr.write(line)
            last_lines.append(line)
    return process.returncode, "".join(last_lines).rstrip()
