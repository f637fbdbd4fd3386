"""Parameters that a program sets for every frame, and stages that keep a history."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest
from pipelines import APP, noise, parse

import camlane

RIG = Path(__file__).parents[2] / "configs/virtual-rig/rig.yaml"
BACK = "cameras: [{name: back, uri: 'app://', live: false}]\n"
BLACK = numpy.zeros((160, 240, 3), numpy.uint8)


def guides(keys=""):
    return f"{{type: guides, rig: '{RIG}', {keys}}}"


def answer(pipeline, frames, picture=BLACK, camera="back", **options):
    pipeline.push(camera, picture, **options)
    return numpy.asarray(next(frames))[..., :3].copy()


def drawn_by(stages):
    with parse(f"{BACK}stages: [{stages}]") as pipeline:
        frames = pipeline.receive("guides")
        pipeline.start()
        return answer(pipeline, frames)


def test_each_steering_angle_holds_from_the_next_picture_and_a_reload_takes_it_back():
    expected = {angle: drawn_by(guides(f"steering_deg: {angle}")) for angle in (0, 25, -25)}
    assert (expected[25] != expected[-25]).any()
    Path("c.yaml").write_text(f"backend: cpu\n{BACK}stages: [{guides()}]")
    with camlane.Pipeline.load("c.yaml") as pipeline:
        frames = pipeline.receive("guides")
        pipeline.start()
        for angle in [25, 0, -25] * 20:
            pipeline.set(f"stages.guides.steering_deg={angle}")
            assert (answer(pipeline, frames) == expected[angle]).all()
        with pytest.raises(camlane.Error, match="from -80 to 80"):
            pipeline.set("stages.guides.steering_deg=200")
        pipeline.set("stages.guides.marks_m=[0.5, 1, 2, 2]")
        assert (answer(pipeline, frames) == expected[-25]).all()
        pipeline.reload()
        assert (answer(pipeline, frames) == expected[0]).all()
        pipeline.set("stages.guides.steering_deg=25")
        pipeline.reload()
        assert (answer(pipeline, frames) == expected[0]).all()
        assert pipeline.stop()


def test_guides_follow_a_change_of_the_view_that_they_draw_on():
    def stages(view):
        return f"{{type: surround, rig: '{RIG}', width: 160, height: 120, meters_per_pixel: 0.08, view: {view}}}, {guides()}"

    with parse(f"{BACK}stages: [{stages('top')}]") as pipeline:
        frames = pipeline.receive("guides")
        pipeline.start()
        for view in ["top", "{eye: [-6, 2, 3], target: [-3, 0, 0]}", "back"]:
            pipeline.set(f"stages.surround.view={view}")
            assert (answer(pipeline, frames) == drawn_by(stages(view))).all()
        for setting in ["view={eye: [-6, 2, 3], target: [0, 0, 0]}", "view.target=[-3, 0, 0]", "bowl.floor_m=1"]:
            pipeline.set(f"stages.surround.{setting}")
        assert (answer(pipeline, frames) == drawn_by(stages("{eye: [-6, 2, 3], target: [-3, 0, 0]}, bowl: {floor_m: 1}"))).all()
        with pytest.raises(camlane.Error, match='did you mean "floor_m"'):
            pipeline.set("stages.surround.bowl.floor=1")
        assert pipeline.stop()


def test_denoise_starts_afresh_after_a_gap_in_time():
    pictures = [100 + noise(48, 64, 3, seed=seed) // 8 for seed in range(6)]

    def last_of(shown):
        with parse(APP + "stages: [denoise]") as pipeline:
            frames = pipeline.receive("denoise")
            pipeline.start()
            return [answer(pipeline, frames, picture, "mine", captured=10 + time) for time, picture in shown][-1]

    steady = [(number / 30, picture) for number, picture in enumerate(pictures)]
    alone = last_of(steady[-1:])
    assert last_of(steady).std() < 0.8 * alone.std()
    assert (last_of([*steady[:-1], (2, pictures[-1])]) == alone).all()


def test_denoise_keeps_its_history_when_its_sigma_and_then_another_stage_change():
    with parse(APP + "stages: [{type: denoise, sigma: 9}, adjust]") as pipeline:
        frames = pipeline.receive("denoise")
        pipeline.start()
        pictures = (100 + noise(48, 64, 3, seed=seed) // 8 for seed in range(9))
        first, *_ = [answer(pipeline, frames, next(pictures), "mine").std() for _ in range(8)]
        pipeline.set("stages.denoise.sigma=9.1")
        pipeline.set("stages.adjust.gamma=2")
        assert answer(pipeline, frames, next(pictures), "mine").std() < 0.7 * first


def test_steering_does_not_wait_for_a_reload_and_outlives_it():
    def write(more_cameras):
        cameras = f"[{{name: back, uri: 'app://'}}, {more_cameras}]"
        Path("c.yaml").write_text(f"backend: cpu\ncameras: {cameras}\nstages: [{guides('cameras: back')}]")

    expected = drawn_by(guides("steering_deg: 25"))
    write("")
    os.mkfifo("slow.y4m")
    with camlane.Pipeline.load("c.yaml") as pipeline, ThreadPoolExecutor() as pool:
        frames = pipeline.receive("guides", camera="back")
        pipeline.start()
        write("{name: slow, uri: slow.y4m}")
        reloaded = pool.submit(pipeline.reload)
        # It opens once the reload has, which then waits for the first frame.
        with open("slow.y4m", "wb") as pipe:
            pipeline.set("stages.guides.steering_deg=25")
            assert (answer(pipeline, frames) == expected).all()
            assert not reloaded.done()
            pipe.write(b"YUV4MPEG2 W16 H16 F30:1\nFRAME\n" + bytes(384))
        reloaded.result()
        assert (answer(pipeline, frames) == expected).all()
        assert pipeline.stop()
