"""Small pipelines, and pictures for them."""

import time

import numpy

import camlane

APP = "cameras: [{name: mine, uri: 'app://', live: false}]\n"
FILE = "cameras: [{name: cam, uri: 'test://', width: 64, height: 48, live: false}]\n"
LIVE = "cameras: [{name: cam, uri: 'test://', width: 64, height: 48, fps: 200}]\n"
DETECT = "stages: [{type: detect, model: mine, width: 32, height: 24}]\n"


def parse(yaml, backend="cpu", **options):
    return camlane.Pipeline.parse(f"backend: {backend}\nlog: {{level: warn}}\n{yaml}", **options)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def noise(*shape, seed=1):
    return numpy.random.default_rng(seed).integers(0, 256, shape, numpy.uint8)


def opaque(rgb):
    return numpy.dstack([rgb, numpy.full(rgb.shape[:2], 255, numpy.uint8)])


def pushed(picture, backend="cpu", receive=None, **options):
    """The frame that the picture becomes, from a pipeline that is gone."""
    with parse(APP, backend) as pipeline:
        frames = pipeline.receive("decode", **(receive or {}))
        pipeline.start()
        assert pipeline.push("mine", picture, **options)
        pipeline.end("mine")
        (frame,) = frames
        assert pipeline.wait()
    return frame


def nothing(batch):
    return [[] for _ in range(len(batch))]


class OnlyDlpack:
    """An array of a library from before DLPack 1.0."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()
