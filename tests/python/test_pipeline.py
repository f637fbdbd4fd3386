"""A pipeline's life, its receivers and its log."""

import queue
import threading
from pathlib import Path

import numpy
import pytest
from pipelines import APP, FILE, LIVE, noise, parse, until

import camlane


def test_load_takes_its_options():
    Path("cams.yaml").write_text(FILE + "outputs: [{uri: out.rgba}]")
    Path("out.rgba").write_text("old")
    with pytest.raises(camlane.Error, match="out.rgba.*overwrite"):
        camlane.Pipeline.load("cams.yaml", set=["backend=cpu"]).start()
    changes = ["backend=cpu", "cameras.cam.width=32"]
    with camlane.Pipeline.load(Path("cams.yaml"), set=changes, frames=3, overwrite=True) as pipeline:
        assert not pipeline.on_gpu and pipeline.on_gpu() is False and repr(pipeline.on_gpu) == "False"
        frames = pipeline.receive("decode")
        pipeline.start()
        assert [(frame.number, frame.size) for frame in frames] == [(n, (32, 48)) for n in range(3)]
        assert frames.ended and frames.dropped == frames.dropped() == 0
        assert pipeline.wait() is True
    assert pipeline.report()["cameras"][0]["frames_out"] == 3
    assert pipeline.stop() is True
    assert Path("out.rgba").stat().st_size == 3 * 32 * 48 * 4


def test_mistakes_are_named():
    with pytest.raises(camlane.Error, match=r"missing\\xff.yaml"):
        camlane.Pipeline.load("missing\udcff.yaml")
    with pytest.raises(TypeError, match="list of PATH=VALUE"):
        parse(FILE, set="backend=cpu")
    with pytest.raises(TypeError, match="callable"):
        parse(FILE, detectors={"mine": 3})
    with parse(APP) as pipeline:
        for options, words in [
            ({"memory": "cuda"}, "host, gpu"),
            ({"memory": "gpu"}, "cuda backend"),
            ({"format": "nv12"}, "rgba or gray"),
            ({"depth": 0}, "from 1 to 1024"),
            ({"camera": "other"}, "other"),
        ]:
            with pytest.raises(camlane.Error, match=words):
                pipeline.receive("decode", **options)
        with pytest.raises(camlane.Error, match="not been started"):
            pipeline.push("mine", noise(4, 4))
        pipeline.start()
        with pytest.raises(camlane.Error, match="starts once"):
            pipeline.start()
    assert pipeline.push("mine", noise(4, 4)) is False
    with pytest.raises(camlane.Error, match="closed"):
        pipeline.receive("decode")


def test_a_receiver_takes_one_camera_and_times_out():
    with parse("cameras: [{name: a, uri: 'app://'}, {name: b, uri: 'app://'}]") as pipeline:
        frames = pipeline.receive("decode", camera="b")
        pipeline.start()
        pipeline.push("a", noise(4, 4))
        assert frames.next(timeout=0.02) is None and frames.next(0) is None and not frames.ended()
        pipeline.push("b", noise(4, 4))
        assert frames.next(timeout=60).camera == "b"


def test_a_live_camera_drops_for_a_receiver_that_lags():
    with parse(LIVE) as pipeline:
        frames = pipeline.receive("decode", depth=1)
        pipeline.start()
        until(lambda: frames.dropped >= 3)
        assert frames.next().number >= 3


def test_a_loop_works_at_a_depth_of_one():
    with parse(FILE, frames=30) as pipeline:
        frames = pipeline.receive("decode", depth=1)
        pipeline.start()
        kept = []
        for frame in frames:
            picture = numpy.asarray(frame)
            kept.append(picture.copy())
    assert len(kept) == 30


@pytest.mark.parametrize("cameras", [FILE, LIVE])
@pytest.mark.parametrize("keep", [lambda frame: frame, numpy.asarray])
def test_keeping_every_frame_raises(cameras, keep, impatient):
    with parse(cameras) as pipeline:
        frames = pipeline.receive("decode", depth=2)
        pipeline.start()
        with pytest.raises(camlane.Error, match="depth is 2. Copy"):
            list(map(keep, frames))


def test_frames_that_only_garbage_holds_are_no_stall(impatient):
    with parse(FILE, frames=4) as pipeline:
        frames = pipeline.receive("decode", depth=1)
        pipeline.start()
        for frame in frames:
            cycle = [frame]
            cycle.append(cycle)
        assert frame.number == 3


def test_a_slow_worker_gets_a_warning_and_every_frame(impatient, recwarn):
    work, numbers = queue.Queue(), []

    def serve():
        until(lambda: len(recwarn) > 0)
        while frame := work.get():
            numbers.append(frame.number)
            frame.release()

    worker = threading.Thread(target=serve, daemon=True)
    worker.start()
    with parse(FILE, frames=20) as pipeline:
        frames = pipeline.receive("decode", depth=2)
        pipeline.start()
        for frame in frames:
            work.put(frame)
    work.put(None)
    worker.join()
    assert numbers == list(range(20))
    assert ["depth is 2" in str(warning.message) for warning in recwarn] == [True]


def test_a_receiver_that_is_not_read_is_named(impatient):
    words = 'receiver of "decode", which is not being read'
    with parse(FILE, frames=30) as pipeline:
        unread, frames = pipeline.receive("decode"), pipeline.receive("decode")
        with pytest.raises(camlane.Error, match=r"start\(\)"):
            frames.next()
        pipeline.start()
        with pytest.raises(camlane.Error, match=words):
            for _ in frames:
                pass
        frames.close()
        with pytest.raises(camlane.Error, match=words):
            pipeline.wait()
        unread.close()
        assert pipeline.wait()
    assert pipeline.report()["cameras"][0]["frames_out"] == 30

    with parse(APP) as pipeline:
        unread = pipeline.receive("decode")
        pipeline.start()
        with pytest.raises(camlane.Error, match=words):
            while True:
                pipeline.push("mine", noise(4, 4))


def test_pushes_and_waits_let_other_threads_run():
    with parse(APP) as pipeline:
        frames = pipeline.receive("decode", depth=1)
        pipeline.start()
        levels = []
        reader = threading.Thread(target=lambda: levels.extend(numpy.asarray(f)[0, 0, 0] for f in frames))
        reader.start()
        for level in range(100):
            assert pipeline.push("mine", numpy.full((4, 4), level, numpy.uint8))
        pipeline.end("mine")
        assert pipeline.wait()
        reader.join()
    assert levels == list(range(100))


@pytest.mark.parametrize("way", ["with", "del"])
def test_leaving_early_finishes_the_outputs(way, frames_in):
    pipeline = parse(FILE + "outputs: [{uri: out.mp4}]")
    frames = pipeline.receive("decode")
    pipeline.start()
    until(lambda: frames.next().number == 9)
    if way == "with":
        with pytest.raises(KeyError), pipeline:
            raise KeyError
        assert frames_in("out.mp4") == pipeline.report()["cameras"][0]["frames_out"]
    del pipeline
    assert frames_in("out.mp4") >= 10


def test_a_stuck_on_log_holds_up_no_camera():
    messages, go_on = [], threading.Event()

    def on_log(level, text):
        messages.append((level, text))
        if threading.current_thread() is not threading.main_thread() and " fps at " in text:
            go_on.wait()

    changes = ["log.level=info", "log.interval=0.2"]
    with parse(LIVE, set=changes, on_log=on_log) as pipeline:
        assert messages[0][0] == "info" and "backend: cpu" in messages[0][1]
        frames = pipeline.receive("decode")
        pipeline.start()
        until(lambda: " fps at " in messages[-1][1])
        count, first = len(messages), frames.next().number
        until(lambda: frames.next().number > first + 100)
        assert len(messages) == count
        go_on.set()
    assert len(messages) > count


def test_on_log_may_fail_and_may_stop_the_pipeline(capfd):
    def on_log(level, text):
        if level == "warn":
            pipeline.stop()
            raise ValueError(text)

    with parse("cameras: [{uri: 'app://', timeout_s: 0.1}]", on_log=on_log) as pipeline:
        pipeline.start()
        assert pipeline.wait() is False
    assert "ValueError: camera" in capfd.readouterr().err


def test_a_wait_before_the_start_is_refused_and_a_stop_is_not():
    with parse(FILE) as pipeline:
        with pytest.raises(camlane.Error, match=r"before start\(\)"):
            pipeline.wait()
        assert pipeline.stop()


@pytest.mark.filterwarnings("error")
def test_a_wait_for_a_camera_that_was_not_ended_is_named(impatient):
    with parse(APP) as pipeline:
        pipeline.start()
        pipeline.push("mine", noise(8, 8))
        with pytest.raises(RuntimeWarning, match=r"call end\(\) first"):
            pipeline.wait()
        pipeline.end("mine")
        assert pipeline.wait()


@pytest.mark.parametrize("live, count", [("", 1), (", live: true", 0), (", live: false", 0)])
def test_pushing_a_file_to_a_camera_that_is_live_by_default_is_named(live, count):
    lines = []
    with parse(f"cameras: [{{name: mine, uri: 'app://', fps: 1{live}}}]", on_log=lambda _, text: lines.append(text)) as pipeline:
        pipeline.start()
        for _ in range(40):
            pipeline.push("mine", noise(8, 8))
        assert pipeline.stop()
    assert sum('"live: false" keeps them all' in line for line in lines) == count
