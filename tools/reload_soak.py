#!/usr/bin/env python3
"""Reloads a busy camlane at random, and watches one camera that no reload touches.

That camera is recorded, filtered and served over RTSP. FFmpeg reads its frames' numbers from the recording and from
the stream. Around it, cameras, stages, a mosaic and outputs come and go, and one config in ten is wrong.
"""

import argparse
import ctypes
import itertools
import json
import random
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

from camera import CameraProcess, Script, numbered_clip
from resources import resources_of
from soak import free_port, growth_in, is_balanced

Json = dict[str, Any]

TIMEOUT_S = 30
TOKEN = "soak"
RELOADS_A_SAMPLE = 10
BITS = 10
PR_SET_THP_DISABLE = 41


def numbers_in(bars: bytes) -> list[int]:
    return [sum(1 << bit for bit in range(BITS) if bars[at + bit] > 125) for at in range(0, len(bars) - BITS + 1, BITS)]


def read_bars(*source: str) -> list[str]:
    """FFmpeg's command for ten bytes a frame, one from each bar."""
    return ["ffmpeg", "-v", "error", "-nostdin", *source, "-vsync", "0", "-vf",
            f"crop=iw:2:0:ih/4,format=gray,scale={BITS}:1:flags=area,setpts=N/TB", "-f", "rawvideo", "-"]


def breaks_in(numbers: list[int], length: int) -> int:
    return sum((after - before) % length != 1 for before, after in itertools.pairwise(numbers))


def forbid_huge_pages() -> None:
    """For children too. Else the kernel slowly fills the unused parts of x264's buffers, which looks like a leak."""
    if ctypes.CDLL(None, use_errno=True).prctl(*map(ctypes.c_ulong, (PR_SET_THP_DISABLE, 1, 0, 0, 0))):
        raise OSError(ctypes.get_errno(), "cannot turn off huge pages")


class ReloadSoak:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        scripts = [Script(port=free_port(), width=arguments.width, height=arguments.width * 9 // 16, fps=30)
                   for _ in range(4)]
        clip = numbered_clip(scripts[0], arguments.clips or folder)
        self._clip_length = len(clip.frames)
        self._cameras = CameraProcess([(script, clip) for script in scripts])
        self._arguments = arguments
        self._folder = folder
        self._dice = random.Random(arguments.seed)
        self._web_port = free_port()
        self._served = f"rtsp://127.0.0.1:{free_port()}"
        self._client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.samples: list[dict[str, float]] = []
        self.seconds: list[float] = []
        self._write(self._config([], [], []))
        with open(folder / "log.txt", "w") as log:
            self._process = subprocess.Popen([arguments.build / "camlane", "run", folder / "c.yaml", "--report",
                                              folder / "report.json"], stdout=log, stderr=log)
        self._viewer: subprocess.Popen[bytes] | None = None

    def _config(self, cameras: list[Json], stages: list[Json], outputs: list[Json]) -> Json:
        return {
            "backend": self._arguments.backend,
            "cameras": [{"name": "steady", "uri": self._cameras.uris[0]}, *cameras],
            "stages": [{"type": "bilateral", "name": "smooth", "diameter": 3}, *stages],
            "outputs": [{"uri": f"{self._served}/steady", "from": "smooth", "cameras": ["steady"]}, *outputs],
            "record": {"dir": "recordings", "segment_s": 10},
            "web": {"listen": f"127.0.0.1:{self._web_port}", "token": TOKEN, "control": True},
            "log": {"interval": 0},
        }

    def _random_config(self) -> Json:
        dice = self._dice

        def some_of(items: list[Json]) -> list[Json]:
            return [item for item in items if dice.random() < 0.5]

        cameras = some_of([{"name": "left", "uri": self._cameras.uris[1]},
                           {"name": "right", "uri": dice.choice(self._cameras.uris[2:])}])
        cameras.append({"name": f"test{dice.randrange(5)}", "uri": "test://", "width": 320, "height": 180})
        others = [camera["name"] for camera in cameras]
        stages = some_of([{"type": "flip", "name": f"flip{dice.randrange(1000)}"},
                          {"type": "resize", "width": dice.choice([160, 320]), "height": 90, "cameras": others},
                          {"type": "stats", "file": "stats.csv"},
                          {"type": "mosaic", "width": 320, "height": 180}])
        outputs = some_of([{"uri": "out/{camera}.mp4", "segment_s": 2, "max_gb": dice.choice([0.01, 0.02])},
                           {"uri": self._served + "/more/{camera}", "bitrate_kbps": dice.choice([500, 900])},
                           {"uri": "out/{camera}.jpg", "every": 10},
                           {"uri": "out/frames.jsonl"}])
        return self._config(cameras, stages, outputs)

    def _write(self, config: Json) -> None:
        (self._folder / "c.yaml").write_text(json.dumps(config))

    def _ask(self, method: str, path: str, body: Json | None = None) -> tuple[int, bytes]:
        request = urllib.request.Request(f"http://127.0.0.1:{self._web_port}{path}", method=method,
                                         data=None if body is None else json.dumps(body).encode(),
                                         headers={"Authorization": f"Bearer {TOKEN}"})
        try:
            with self._client.open(request, timeout=TIMEOUT_S) as answer:
                return answer.status, answer.read()
        except urllib.error.HTTPError as error:
            return error.code, error.read()

    def _reload(self, config: Json, expected: int = 200) -> None:
        self._write(config)
        began = time.monotonic()
        status, text = self._ask("POST", "/api/reload")
        if status != expected:
            raise RuntimeError(f"a reload answered {status}: {text!r}\n{json.dumps(config)}")
        self.seconds.append(time.monotonic() - began)

    def _await_health(self) -> None:
        deadline = time.monotonic() + TIMEOUT_S
        while time.monotonic() < deadline and self._process.poll() is None:
            try:
                if self._ask("GET", "/healthz")[0] == 200:
                    return
            except OSError:
                pass  # It is not listening yet.
            time.sleep(0.1)
        raise RuntimeError("camlane did not become healthy")

    def _one_reload(self) -> None:
        config = self._random_config()
        is_wrong = self._dice.random() < 0.1
        if is_wrong:
            # This shows only in planning, when the new cameras and outputs have been made.
            config["stages"].append({"type": "crop", "x": 9000, "width": 10, "height": 10})
        self._reload(config, 400 if is_wrong else 200)
        time.sleep(self._dice.uniform(0, self._arguments.pause))
        self._ask("GET", "/snapshot/steady.jpg?stage=smooth")

    def run(self) -> None:
        """Each sample is taken with the first config running again, so that samples compare."""
        self._await_health()
        with open(self._folder / "viewed", "wb") as viewed:
            self._viewer = subprocess.Popen(read_bars("-rtsp_transport", "tcp", "-i", f"{self._served}/steady"),
                                            stdout=viewed)
        while len(self.seconds) < self._arguments.reloads:
            for _ in range(RELOADS_A_SAMPLE - 1):
                self._one_reload()
            self._reload(self._config([], [], []))
            time.sleep(0.3)
            self.samples.append(resources_of(self._process.pid))
        if self._viewer.poll() is not None:
            raise RuntimeError("the viewer was disconnected")
        self._viewer.terminate()
        self._viewer.wait(TIMEOUT_S)
        self._process.terminate()
        if status := self._process.wait(TIMEOUT_S):
            raise RuntimeError(f"camlane ended with status {status}")

    def verdict(self) -> list[str]:
        report = json.loads((self._folder / "report.json").read_text())
        steady = report["cameras"][0]
        self.seconds.sort()
        print(f"{len(self.seconds)} reloads in {report['wall_s']:.0f} s on {report['device']}: half within "
              f"{1000 * self.seconds[len(self.seconds) // 2]:.0f} ms, all within {1000 * self.seconds[-1]:.0f} ms")
        print(f"the untouched camera: {steady['frames_received']} frames, latency {steady['latency_ms']}")
        complaints = growth_in(self.samples)
        if steady["dropped"] or steady["reconnects"] or not is_balanced(steady):
            complaints.append(f"the untouched camera lost frames: {steady}")
        recorded = b"".join(subprocess.run(read_bars("-i", str(segment)), capture_output=True, check=True).stdout
                            for segment in sorted(self._folder.glob("recordings/*/steady/*.mkv")))
        for what, bars in [("recording", recorded), ("viewer", (self._folder / "viewed").read_bytes())]:
            numbers = numbers_in(bars)
            breaks = breaks_in(numbers, self._clip_length)
            print(f"its {what}: {len(numbers)} frames, {breaks} breaks")
            if breaks or len(numbers) < 0.8 * steady["frames_received"]:
                complaints.append(f"its {what} is not whole")
        return complaints

    def close(self) -> None:
        for process in filter(None, [self._viewer, self._process]):
            process.kill()
            process.wait()
        self._cameras.close()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reloads", type=int, default=500)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--width", type=int, default=640, help="of the RTSP cameras, which are 16:9")
    parser.add_argument("--pause", type=float, default=0.4, metavar="SECONDS", help="the longest between two reloads")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parent.parent / "build",
                        help="the folder with camlane")
    parser.add_argument("--clips", type=Path, help="a folder that keeps the cameras' clip for the next run")
    arguments = parser.parse_args()
    if arguments.reloads < 1:
        parser.error("--reloads must be at least 1")

    forbid_huge_pages()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        soak = ReloadSoak(arguments, folder)
        try:
            soak.run()
            complaints = soak.verdict()
        except (RuntimeError, OSError, subprocess.SubprocessError) as error:
            complaints = [f"{error}\n{(folder / 'log.txt').read_text()[-4000:]}"]
        finally:
            soak.close()
    print("\n".join(complaints) or "passed")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
