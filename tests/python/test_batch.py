"""`python3 -m camlane batch` and `camlane.dask`, with a detector that can hold an input in mid-run."""

import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import skip_unless

import camlane

CONFIG = """
backend: cpu
cameras: [{uri: "test://"}]
stages: [{type: detect, model: "mine:find", width: 16, height: 16}]
outputs: [boxes.jsonl]
"""
# Only the clips that are longer than the others get as far as the gate.
DETECTOR = """
import os, pathlib, time, camlane

here = pathlib.Path(__file__).parent
callers = 0

def find(batch):
    global callers
    callers += 1
    time.sleep(0.002)
    assert callers == 1, "two threads call it at once"
    if batch.numbers == [8] and (here / "gate").exists():
        (here / "held.part").write_text(f"{os.getpid()} {os.getppid()}")
        (here / "held.part").rename(here / "held")
        while (here / "gate").exists():
            time.sleep(0.01)
    callers -= 1
    return [[camlane.Box(x=1, y=2, width=3, height=4, label=os.environ.get("CUDA_VISIBLE_DEVICES", ""))]]
"""
LENGTHS = {"a-cam": 3, "b-cam": 4, "c-cam": 12, "d-cam": 5}
BATCH = ("-m", "camlane", "batch", "c.yaml", "in", "-o", "out")


@pytest.fixture(autouse=True)
def site(in_a_folder_of_its_own):
    Path("c.yaml").write_text(CONFIG)
    Path("mine.py").write_text(DETECTOR)
    for name, frames in LENGTHS.items():
        Path("in", name[0]).mkdir(parents=True)
        frame = b"FRAME\n" + bytes(16 * 24)
        Path("in", name[0], "cam.y4m").write_bytes(b"YUV4MPEG2 W16 H16 F25:1 C420jpeg\n" + frames * frame)


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def results():
    folders = [path for path in Path("out").iterdir() if path.is_dir() and not path.name.startswith(".")]
    return {path.name: len((path / "boxes.jsonl").read_text().splitlines()) for path in folders}


def summary():
    return json.loads(Path("out/summary.json").read_text())


def ended(process):
    log = process.communicate(timeout=120)[1]
    return process.returncode, log


def start_and_hold(python):
    Path("gate").touch()
    process = python(*BATCH, "--jobs", "1")
    eventually(Path("held").exists)
    return process


def read_until(process, text):
    assert any(text in line for line in process.stderr)


def test_inputs_take_turns_at_a_detector_and_an_edit_in_its_package_is_noticed(python):
    Path("mine").mkdir()
    Path("mine.py").rename("mine/model.py")
    Path("mine/__init__.py").write_text("from .model import find\n")
    assert ended(python(*BATCH, "--jobs", "4"))[0] == 0
    assert results() == LENGTHS
    Path("mine/model.py").write_text("def find(batch):\n    assert batch.numbers != [4], 'too long'\n    return [[]]\n")
    status, log = ended(python(*BATCH))
    assert status == 1 and "too long" in log
    assert [row["status"] for row in summary()["inputs"]] == ["done", "done", "failed", "failed"]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_signal_leaves_whole_results_or_none_and_the_next_batch_does_the_rest(python, number):
    process = start_and_hold(python)
    process.send_signal(number)
    if number == signal.SIGINT:
        read_until(process, "stopping")
    Path("gate").unlink()
    assert ended(process)[0] == (1 if number == signal.SIGINT else -number)
    assert results() == {"a-cam": 3, "b-cam": 4}
    if number == signal.SIGINT:
        assert summary()["unfinished"] == ["in/c/cam.y4m", "in/d/cam.y4m"]
    status, log = ended(python(*BATCH))
    assert (status, log.count(" s, to ")) == (0, 2)
    assert results() == LENGTHS
    assert {path.suffix for path in Path("out/.camlane-batch").iterdir()} == {".lock"}


def test_results_are_kept_if_their_video_goes_while_they_are_made_again(python):
    assert ended(python(*BATCH))[0] == 0
    Path("mine.py").write_text(DETECTOR + "# An edit.\n")
    process = start_and_hold(python)
    Path("in/d/cam.y4m").write_bytes(Path("in/a/cam.y4m").read_bytes())
    Path("gate").unlink()
    assert ended(process)[0] == 0
    assert results() == {**LENGTHS, "d-cam": 3, "d-cam.earlier-1": 5}


def test_a_second_batch_leaves_the_first_its_input_and_takes_it_over_after_a_kill(python):
    first = start_and_hold(python)
    second = python(*BATCH)
    read_until(second, "another batch is at work")
    eventually(Path("out/d-cam").exists)
    assert "c-cam" not in results()
    first.kill()
    Path("gate").unlink()
    assert ended(second)[0] == 0
    assert results() == LENGTHS


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_dask_finishes_on_the_other_worker_when_one_is_killed(python):
    try:
        import distributed
    except ImportError:
        distributed = None
    skip_unless(distributed, "Dask", "CI")
    from dask import config

    from camlane import dask

    Path("in/bad.mp4").write_text("no video")
    Path("gate").touch()
    with (
        # The cards are made up, and where there is a driver Dask's monitor would ask it about them.
        config.set({"distributed.diagnostics.nvml": False}),
        dask.local_cluster([4, 7]) as cluster,
        distributed.Client(cluster) as client,
        ThreadPoolExecutor() as pool,
    ):
        try:
            # Else its nanny would start the killed worker again.
            client.run(lambda dask_worker: setattr(dask_worker, "status", distributed.Status.closing_gracefully), nanny=True)
            cards = dict(client.run(lambda: (os.getpid(), os.environ["CUDA_VISIBLE_DEVICES"])).values())
            rows = pool.submit(dask.batch, client, "c.yaml", "in", "out", shards=3, jobs=1)
            eventually(lambda: Path("held").exists() or rows.done())
            shard, worker = map(int, Path("held").read_text().split())
            cards.pop(worker)
            os.kill(worker, signal.SIGKILL)
            eventually(lambda: not is_running(shard))
        finally:
            Path("gate").unlink()
        statuses = {Path(row["input"]).name: row["status"] for row in rows.result(120)}
        assert statuses == {"cam.y4m": "done", "bad.mp4": "failed"}
        assert results() == LENGTHS
        lines = Path("out/c-cam/boxes.jsonl").read_text().splitlines()
        assert {json.loads(line)["boxes"][0]["label"] for line in lines} == set(cards.values())
        with pytest.raises(camlane.Error, match="unknown key"):
            dask.batch(client, "c.yaml", ["in"], "out", set=["nonsense=1"], shards=1)
        # As where the package was found by a change to sys.path.
        client.run(lambda: os.environ.pop("PYTHONPATH", None))
        assert [row["name"] for row in dask.batch(client, "c.yaml", "in/b", "out", shards=1)] == ["b-cam"]
        # Python exits with 1 before camlane starts, and summary.json says that the input is done.
        client.run(lambda: os.environ.update(PYTHONIOENCODING="no-such-encoding"))
        with pytest.raises(camlane.Error, match="did not finish its shard, and ended with status 1"):
            dask.batch(client, "c.yaml", "in/b", "out", shards=1, overwrite=True)
    assert "4 of 5 inputs are done already" in ended(python(*BATCH))[1]


def test_the_package_does_not_need_dask(python):
    assert ended(python("-c", "import sys, camlane.__main__; assert 'distributed' not in sys.modules")) == (0, "")
