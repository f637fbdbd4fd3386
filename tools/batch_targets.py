#!/usr/bin/env python3
"""Measures `camlane batch` on forty 10 s clips, beside `replay` on one file of the same frames, on this GPU."""

import argparse
import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

from live_targets import Figures
from targets import MAIN_JOB, ROOT, frames_of, median_of, output_of

CLIPS = 40
CLIP_FRAMES = 300


class BatchJobs:
    """The clips and the long file. Times are from a process's start to its exit."""

    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self._program: str = arguments.camlane
        self._flags = [word for setting in arguments.set for word in ("--set", setting)]
        self._jobs = ["--jobs", str(arguments.jobs)] if arguments.jobs else []
        self._folder = folder
        self._config = folder / "job.yaml"
        self._config.write_text(json.dumps({
            "backend": "cuda", "stages": MAIN_JOB, "outputs": ["null"],
            "cameras": [{"uri": "test://", "width": 1920, "height": 1080, "live": False}]}))
        clip = arguments.clip or self._make_clip()
        self._clips = folder / "clips"
        self._clips.mkdir()
        for number in range(CLIPS):
            shutil.copy(clip, self._clips / f"{number}.mp4")
        self._long = folder / "long.mp4"
        self._join_clips()

    def _make_clip(self) -> Path:
        clip = self._folder / "clip.mp4"
        output_of([self._program, "run", str(self._config), "--frames", str(CLIP_FRAMES), "--output", str(clip),
                   *self._flags])
        return clip

    def _join_clips(self) -> None:
        """With their own packets, so that both sides decode the same bytes."""
        launch = ["gst-launch-1.0", "-q", "concat", "name=all", "!", "h264parse", "!", "mp4mux", "!", "filesink",
                  f"location={self._long}"]
        for clip in self._clips.iterdir():
            launch += ["filesrc", f"location={clip}", "!", "qtdemux", "!", "h264parse", "!", "all."]
        output_of(launch)

    def _seconds_of(self, command: str, *arguments: str | Path) -> float:
        start = time.monotonic()
        output_of([self._program, command, str(self._config), *map(str, arguments), *self._flags])
        return time.monotonic() - start

    def measure(self) -> Figures:
        results, path = self._folder / "results", self._folder / "report.json"
        shutil.rmtree(results, ignore_errors=True)
        seconds = self._seconds_of("batch", self._clips, "-o", results, *self._jobs)
        frames = sum(frames_of(json.loads(report.read_text())) for report in results.glob("*/report.json"))
        long_seconds = self._seconds_of("replay", self._long, "--report", path)
        long_report = json.loads(path.read_text())
        if frames_of(long_report) != frames:
            raise RuntimeError(f"the clips gave {frames} frames, and the long file {frames_of(long_report)}")
        return {"fps": frames / seconds, "limit": frames / long_seconds, "seconds": seconds,
                "long_file_seconds": long_seconds, "long_file_fps_while_running": long_report["fps"]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clip", type=Path, help="10 s of 1080p H.264 in MP4, with no sound; without it, one is made")
    parser.add_argument("--runs", type=int, default=5, help="each figure is the median of this many")
    parser.add_argument("--jobs", type=int, help="as for camlane batch")
    parser.add_argument("--camlane", default=str(ROOT / "build/camlane"))
    parser.add_argument("--set", action="append", default=[], metavar="PATH=VALUE", help="as for camlane batch")
    arguments = parser.parse_args()

    try:
        with tempfile.TemporaryDirectory() as folder:
            jobs = BatchJobs(arguments, Path(folder))
            runs = [jobs.measure() for _ in range(max(1, arguments.runs))]
    except (RuntimeError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    print(json.dumps({"version": 1, "median": median_of(runs), "runs": runs}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
