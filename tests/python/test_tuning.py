"""Parameters that a program sets for every frame, and stages that keep a history."""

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
