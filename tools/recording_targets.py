#!/usr/bin/env python3
"""Times `camlane info` and a 10 s `clip` on large recordings, beside `du` on the same folder.

Each camera's segments are hard links to one real minute of video, so a terabyte takes little room.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from datetime import datetime, timezone
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CAMERAS = ["front", "back", "left", "right"]
SEGMENT_S = 60
FPS = 30
FIRST_START_S = 1767254400
SECOND_NS = 10**9


def record_a_segment(program: str, folder: Path, kbps: int) -> Path:
    """Has camlane store a minute of 720p H.264 at that bitrate."""
    video = folder / f"{kbps}.mp4"
    subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", f"testsrc2=s=1280x720:r={FPS}", "-t", "2", "-c:v", "libx264",
                    "-preset", "ultrafast", "-g", str(FPS), "-b:v", f"{kbps}k", "-minrate", f"{kbps}k", "-maxrate", f"{kbps}k",
                    "-bufsize", f"{kbps}k", "-x264-params", "nal-hrd=cbr", str(video)], check=True)
    config = folder / "record.yaml"
    config.write_text(json.dumps({"backend": "cpu", "cameras": [{"name": "a", "uri": video.name, "loop": True}],
                                  "record": {"dir": str(kbps), "segment_s": 2 * SEGMENT_S}}))
    subprocess.run([program, "run", str(config), "--frames", str(SEGMENT_S * FPS), "--log-level", "error"], check=True)
    return next((folder / str(kbps)).glob("*/a/000000.mkv"))


def make_recordings(folder: Path, segment: Path, runs: int, minutes: int) -> None:
    """Runs an hour apart that were all killed, so that no index says where its last segments end."""
    sources = {camera: Path(shutil.copy(segment, segment.with_name(camera))) for camera in CAMERAS}
    for number in range(runs):
        run = folder / f"{number + 1:06}_20260101T080000Z"
        started_s = FIRST_START_S + number * (minutes * SEGMENT_S + 3600)
        lines = [{"format": "camlane-recording", "version": 1, "started_utc_ns": started_s * SECOND_NS, "cameras": CAMERAS}]
        for camera in CAMERAS:
            (run / camera).mkdir(parents=True)
        for minute in range(minutes):
            for camera in CAMERAS:
                file = f"{camera}/{minute:06}.mkv"
                os.link(sources[camera], run / file)
                lines.append({"event": "segment", "time_ns": minute * SEGMENT_S * SECOND_NS, "camera": camera, "file": file,
                              "first_frame": minute * SEGMENT_S * FPS, "fps": float(FPS), "width": 0, "height": 0, "orientation": 0})
        (run / "index.jsonl").write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: list[str], repeats: int, leaves: Path) -> str:
    """The medians of the wall time and the CPU time."""
    walls = []
    cpus = []
    for _ in range(repeats):
        start, cpu_before = time.perf_counter(), cpu_seconds()
        subprocess.run(command, check=True, capture_output=True)
        walls.append(time.perf_counter() - start)
        cpus.append(cpu_seconds() - cpu_before)
        shutil.rmtree(leaves, ignore_errors=True)
    return f"{statistics.median(walls):.2f} s ({statistics.median(cpus):.2f})"


def iso(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--camlane", default=str(ROOT / "build/camlane"))
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    print("| Segments | Runs | Video | `info` | `clip` | `du` |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        segments = {kbps: record_a_segment(arguments.camlane, folder, kbps) for kbps in (400, 4000)}
        recordings = folder / "recordings"
        clip = folder / "clip"
        for runs, minutes, kbps in [(1, 125, 4000), (1, 12500, 400), (1, 12500, 4000), (500, 25, 4000)]:
            make_recordings(recordings, segments[kbps], runs, minutes)
            # Late in a segment of the middle run, so that most of that segment has to be passed over.
            start_s = FIRST_START_S + runs // 2 * (minutes * SEGMENT_S + 3600) + minutes // 2 * SEGMENT_S + 45
            commands = [[arguments.camlane, "info", str(recordings), "--json"],
                        [arguments.camlane, "clip", str(recordings), "--from", iso(start_s), "--to", iso(start_s + 10), "-o", str(clip)],
                        ["du", "--summarize", "--count-links", str(recordings)]]
            count = runs * minutes * len(CAMERAS)
            cells = [f"{count:,}", str(runs), f"{count * segments[kbps].stat().st_size / 1e9:,.0f} GB"]
            print("| " + " | ".join(cells + [timed(command, arguments.repeats, clip) for command in commands]) + " |", flush=True)
            shutil.rmtree(recordings)


if __name__ == "__main__":
    main()
