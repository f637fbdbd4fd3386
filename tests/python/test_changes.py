"""Changing a pipeline while it runs."""

import json
from pathlib import Path

import numpy
import pytest
from pipelines import APP, DETECT, FILE, LIVE, noise, nothing, opaque, parse, until

import camlane


def test_a_parameter_holds_from_the_next_picture():
    picture = noise(6, 8, 3)
    with parse(APP + "stages: [{type: flip, direction: vertical}]") as pipeline:
        frames = pipeline.receive("flip")
        with pytest.raises(camlane.Error, match="not been started"):
            pipeline.set("stages.flip.direction=horizontal")
        pipeline.start()
        for direction, axis in [("vertical", 0), ("horizontal", 1), ("vertical", 0)]:
            pipeline.set(f"stages.flip.direction={direction}")
            pipeline.push("mine", picture)
            assert (numpy.asarray(next(frames)) == numpy.flip(opaque(picture), axis)).all()
        with pytest.raises(camlane.Error, match="sideways"):
            pipeline.set("stages.flip.direction=sideways")
        with pytest.raises(camlane.Error, match="no file to read again"):
            pipeline.reload()
        with pytest.raises(camlane.Error, match="record.dir"):
            pipeline.save_incident()
        assert pipeline.stop()


def test_a_change_does_not_wait_for_a_receiver_that_is_full():
    with parse(FILE + "stages: [{type: crop, width: 8, height: 8}]", frames=60) as pipeline:
        frames = pipeline.receive("crop", depth=1)
        pipeline.start()
        seen = []
        for frame in frames:
            seen.append((frame.number, frame.size[0]))
            if frame.number in (5, 6, 7):
                pipeline.set(f"stages.crop.width={frame.number * 2}")
        assert pipeline.wait()
    assert [number for number, _ in seen] == list(range(60))
    assert (seen[0][1], seen[-1][1]) == (8, 14)


def test_a_reload_gives_receivers_detectors_and_push_the_new_cameras():
    def write(names, stages=DETECT):
        cameras = [{"name": name, "uri": "app://"} for name in names]
        Path("c.yaml").write_text(f"backend: cpu\ncameras: {json.dumps(cameras)}\n{stages}")

    def name_them(batch):
        return [[camlane.Box(x=1, y=1, width=2, height=2, label=camera, score=1)] for camera in batch.cameras]

    write(["a"])
    with camlane.Pipeline.load("c.yaml", detectors={"mine": name_them}) as pipeline:
        frames = pipeline.receive("detect")
        pipeline.start()
        for names in [["a"], ["a", "b"], ["b"]]:
            write(names)
            pipeline.reload()
            assert pipeline.push(names[-1], noise(24, 32, 3))
            frame = next(frames)
            assert frame.camera == frame.boxes[0].label == names[-1]
        assert frame.number == 1
        with pytest.raises(camlane.Error, match='no camera "a"'):
            pipeline.push("a", noise(24, 32, 3))
        write(["b"], "")
        with pytest.raises(camlane.Error, match="a receiver"):
            pipeline.reload()
        assert pipeline.stop()
        assert list(frames) == []


def test_frames_on_their_way_keep_the_stages_that_fit_them():
    def write(width):
        Path("c.yaml").write_text(f"""{FILE}backend: cpu
stages:
  - {{type: resize, width: {width}, height: 48}}
  - {{type: detect, model: mine, width: 32, height: 24}}
  - {{type: crop, width: {width}, height: 8}}""")

    write(32)
    with camlane.Pipeline.load("c.yaml", detectors={"mine": nothing}, frames=80) as pipeline:
        frames = pipeline.receive("crop", depth=1)
        pipeline.start()
        seen = [next(frames).size[0]]
        write(128)
        pipeline.reload()
        seen += [frame.size[0] for frame in frames]
        assert pipeline.wait()
    assert len(seen) == 80 and seen == sorted(seen) and set(seen) == {32, 128}


def test_live_cameras_change_size_before_a_join():
    camera = "{uri: 'test://', width: 64, height: 48, fps: 50}"
    resize = f"cameras: [{camera}, {camera}]\nstages: [{{type: resize, width: 32, height: 24}}, "
    for join, factor in [("add", 1), ("mosaic", 2)]:
        with parse(f"{resize}{join}]") as pipeline:
            frames = pipeline.receive(join)
            pipeline.start()
            for width in [48, 16, 64]:
                pipeline.set(f"stages.resize.width={width}")
                assert factor * width in (next(frames).size[0] for _ in range(100))
            assert pipeline.stop()


def test_a_detector_that_failed_is_started_again_with_its_cameras():
    failures = [ValueError("once")]

    def frail(batch):
        if failures:
            raise failures.pop()
        return nothing(batch)

    Path("c.yaml").write_text("""backend: cpu
cameras: [{name: a, uri: 'test://', width: 64, height: 48}, {name: b, uri: 'test://', width: 64, height: 48}]
stages: [mosaic, {type: detect, model: mine, width: 32, height: 24}]
outputs: [boxes.jsonl, 'gst:filesink location=own.raw', {uri: 'null', from: decode, cameras: [a]}]""")
    with camlane.Pipeline.load("c.yaml", detectors={"mine": frail}) as pipeline:
        pipeline.start()
        until(lambda: pipeline.report()["cameras"][1]["state"] == "ended")
        before = pipeline.report()["cameras"][1]["frames_out"]
        pipeline.reload()
        until(lambda: pipeline.report()["cameras"][1]["frames_out"] > before + 10)
        assert not pipeline.stop()
    assert len(Path("boxes.jsonl").read_text().splitlines()) > 5


def test_a_program_that_leaves_its_folder_moves_no_recording_or_incident(monkeypatch):
    home = Path.cwd()
    Path("elsewhere").mkdir()
    Path("c.yaml").write_text(LIVE + "backend: cpu\nrecord: {dir: rec, segment_s: 0.1}\noutputs: [frames.jsonl]")
    with camlane.Pipeline.load("c.yaml") as pipeline:
        frames = pipeline.receive("decode")
        monkeypatch.chdir("elsewhere")
        pipeline.start()
        pipeline.reload()
        for _ in range(30):
            next(frames)
        folder = Path(pipeline.save_incident(after_s=0))
        assert pipeline.stop()
    assert folder.parent.samefile(home / "rec/incidents")
    assert not list(Path.cwd().iterdir())
    assert list(folder.glob("cam/*.mkv"))
