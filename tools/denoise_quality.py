#!/usr/bin/env python3
"""Measures `denoise` beside a tuned bilateral and a tuned hqdn3d, as PSNR on clips with added noise.

It needs FFmpeg, NumPy and OpenCV's cv2, and the folder that CAMLANE_TEST_DATA names for the tests.
"""

import argparse
import importlib
import itertools
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

cv2: Any = importlib.import_module("cv2")
numpy: Any = importlib.import_module("numpy")

# Frames, rows, columns, and blue, green and red.
Clip = Any

WIDTH, HEIGHT = 384, 216
FRAMES = 40
# Not counted, since a temporal filter is still settling.
FIRST_FRAMES = 8
COMPRESSED = "The fixed camera, through x264 at CRF 23"


def from_video(path: Path, first: int) -> Clip:
    video = cv2.VideoCapture(str(path))
    frames = [video.read()[1] for _ in range(first + FRAMES)][first:]
    return numpy.array([cv2.resize(frame, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) for frame in frames])


def panned(path: Path, across: float, down: float) -> Clip:
    picture = cv2.imread(str(path))
    moves = [numpy.array([[1.0, 0, -200 - across * i], [0, 1, -200 - down * i]]) for i in range(FRAMES)]
    return numpy.array([cv2.warpAffine(picture, move, (WIDTH, HEIGHT), flags=cv2.INTER_LANCZOS4) for move in moves])


def through_ffmpeg(clip: Clip, *options: str) -> Clip:
    """Filters or encodes it, and gives the pixels again."""
    raw = ["-f", "rawvideo", "-pix_fmt", "bgr24"]
    data = clip.tobytes()
    for arguments in ([*raw, "-s", f"{WIDTH}x{HEIGHT}", "-i", "-", *options, "-f", "nut"], ["-i", "-", *raw]):
        command = ["ffmpeg", "-v", "error", *arguments, "-sws_flags", "accurate_rnd+full_chroma_int", "-"]
        data = subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout
    return numpy.frombuffer(data, numpy.uint8).reshape(clip.shape)


def psnr(clip: Clip, truth: Clip) -> float:
    return float(cv2.PSNR(clip[FIRST_FRAMES:].reshape(-1, WIDTH), truth[FIRST_FRAMES:].reshape(-1, WIDTH)))


def bilateral(noisy: Clip, truth: Clip, sigma: float) -> float:
    def score(frames: slice, setting: tuple[tuple[int, float], float]) -> float:
        (diameter, space), times = setting
        smooth = numpy.array([cv2.bilateralFilter(frame, diameter, times * sigma, space) for frame in noisy[frames]])
        return float(cv2.PSNR(smooth.reshape(-1, WIDTH), truth[frames].reshape(-1, WIDTH)))

    settings = itertools.product([(5, 1.2), (9, 2), (15, 3), (15, 6)], [2, 3, 4, 6, 9])
    best = max(settings, key=lambda setting: score(slice(FIRST_FRAMES, None, 8), setting))
    return score(slice(FIRST_FRAMES, None), best)


def hqdn3d(noisy: Clip, truth: Clip, sigma: float) -> float:
    def score(space: float, time: float) -> float:
        strengths = ":".join(str(sigma * times) for times in (space, 1.5 * space, time, 1.5 * time))
        return psnr(through_ffmpeg(noisy, "-vf", f"format=yuv444p,hqdn3d={strengths}", "-c:v", "rawvideo"), truth)

    return max(itertools.starmap(score, itertools.product([0.5, 1, 1.5, 2.5], [0.5, 1.2, 2, 3, 5])))


def denoise(noisy: Clip, truth: Clip, program: Path, backend: str) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number, frame in enumerate(noisy):
            cv2.imwrite(str(folder / f"{number}.png"), frame)
        config = {"backend": backend, "log": {"level": "warn"}, "cameras": ["*.png"], "stages": ["denoise"], "outputs": ["out.rgba"]}
        (folder / "c.yaml").write_text(json.dumps(config))
        subprocess.run([program, "run", folder / "c.yaml"], check=True)
        rgba = numpy.fromfile(folder / "out.rgba", numpy.uint8).reshape(FRAMES, HEIGHT, WIDTH, 4)
    return psnr(rgba[..., 2::-1], truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--camlane", type=Path, default=Path(__file__).parents[1] / "build/camlane")
    parser.add_argument("--backend", default="cpu", choices=["cpu", "cuda"])
    arguments = parser.parse_args()
    clips = {
        "A fixed camera": from_video(arguments.data / "video/bottle-detection.mp4", 100),
        "A pan of 3 and 1 pixels a frame": panned(arguments.data / "rig/front.jpg", 3, 1),
        "A pan of 2.37 and 0.61": panned(arguments.data / "rig/front.jpg", 2.37, 0.61),
        "Fast change": from_video(arguments.data / "video/car-detection.mp4", 55),
    }
    print("| Clip | Noise | Noisy | Bilateral | `hqdn3d` | `denoise` | Over the better |\n" + "|---" * 7 + "|")
    rows = [(name, truth, sigma) for name, truth in clips.items() for sigma in (5, 10, 20)]
    for name, truth, sigma in [*rows, (COMPRESSED, clips["A fixed camera"], 10)]:
        grain = numpy.random.default_rng(1).normal(0, sigma, truth.shape)
        noisy = numpy.rint(truth + grain).clip(0, 255).astype(numpy.uint8)
        if name == COMPRESSED:
            noisy = through_ffmpeg(noisy, *"-c:v libx264 -preset veryfast -threads 1 -bf 0 -crf 23 -pix_fmt yuv420p".split())
        peers = [bilateral(noisy, truth, sigma), hqdn3d(noisy, truth, sigma)]
        own = denoise(noisy, truth, arguments.camlane, arguments.backend)
        figures = " | ".join(f"{figure:.1f}" for figure in (psnr(noisy, truth), *peers, own))
        print(f"| {name} | {sigma} | {figures} | {own - max(peers):+.1f} |", flush=True)


if __name__ == "__main__":
    main()
