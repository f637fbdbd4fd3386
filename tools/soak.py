#!/usr/bin/env python3
"""Runs four RTSP cameras on loopback through camlane while they fail at random.

A camera is frozen, or it is killed. One that was killed comes back as it was, or with its first key frame later than
camlane's timeout, or with a first answer that trickles for ever.
"""

import argparse
import collections
import dataclasses
import json
import random
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from camera import CameraProcess, Habit, Script, numbered_clip
from resources import resources_of

Json = dict[str, Any]

TIMEOUT_S = 30
CAMERA_TIMEOUT_S = 1
CAMERAS = [("h264", "tcp"), ("h264", "udp"), ("h265", "tcp"), ("mjpeg", "tcp")]
FPS, KEY_INTERVAL = 30, 60
LATE_KEY_FRAME_S = 1.5
# A return may take this long, beyond what the camera itself withholds. After a trickle, which costs an attempt, twice.
RECOVERY_S = 5
# How far the end of the run may lie above what follows its first tenth: a factor, and an amount.
ALLOWED_GROWTH = {"rss_mb": (1.02, 0), "threads": (1.0, 4), "descriptors": (1.0, 8)}
LEAST_SAMPLES_A_MEDIAN = 5


def free_port() -> int:
    """Stays below the ports that clients are given, since a killed camera must get its own back."""
    while True:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port := random.SystemRandom().randrange(10000, 20000)))
                return port
            except OSError:
                continue


def is_balanced(camera: Json) -> bool:
    accounted_for = camera["frames_out"] + sum(camera["dropped"].values()) + camera["in_flight"]
    return bool(camera["frames_received"] == accounted_for)


class FaultyCamera:
    def __init__(self, codec: str, clips: Path, seed: int) -> None:
        self._sound = Script(port=free_port(), codec=codec, width=320, height=240, fps=FPS, key_interval=KEY_INTERVAL)
        self._clip = numbered_clip(self._sound, clips)
        self.short_faults = ["freeze", "kill"] + ([] if codec == "mjpeg" else ["late key frame"])
        self.dice = random.Random(seed)
        self._start(self._sound)
        self.uri = self._process.uris[0]

    def _start(self, script: Script) -> None:
        self._process = CameraProcess([(script, self._clip)])
        self.withholds_s = -script.first_frame % KEY_INTERVAL / FPS

    def fail(self, fault: str) -> None:
        if fault == "freeze":
            self._process.signal(signal.SIGSTOP)
        else:
            self.close()

    def come_back(self, fault: str) -> None:
        if fault == "freeze":
            self._process.signal(signal.SIGCONT)
        elif fault == "trickle":
            self._start(dataclasses.replace(self._sound, habits=frozenset([Habit.TRICKLE_ONCE])))
        elif fault == "late key frame":
            self._start(dataclasses.replace(self._sound, first_frame=KEY_INTERVAL - round(LATE_KEY_FRAME_S * FPS)))
        else:
            self._start(self._sound)

    def close(self) -> None:
        self._process.close()


class Soak:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.cameras = [FaultyCamera(codec, arguments.clips or folder, seed) for seed, (codec, _) in enumerate(CAMERAS)]
        self.samples: list[dict[str, float]] = []
        self.recoveries: dict[str, list[float]] = collections.defaultdict(list)
        self.complaints: set[str] = set()
        self._pause_s: float = arguments.pause
        self._port = free_port()
        self._client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        (folder / "soak.yaml").write_text(json.dumps({
            "backend": arguments.backend,
            "cameras": [{"name": f"camera{i}", "uri": self.cameras[i].uri, "timeout_s": CAMERA_TIMEOUT_S,
                         "transport": transport} for i, (_, transport) in enumerate(CAMERAS)],
            "stages": ["rgba", {"type": "bilateral", "diameter": 5}, {"type": "mosaic", "width": 640, "height": 480}],
            "outputs": [{"uri": "out/{segment}.mp4", "segment_s": 10, "max_gb": 0.02}],
            "record": {"dir": "recordings", "segment_s": 10, "max_gb": 0.02},
            "web": {"listen": f"127.0.0.1:{self._port}"},
            "log": {"interval": 0},
        }))
        with open(folder / "log.txt", "w") as log:
            self.process = subprocess.Popen([arguments.build / "camlane", "run", folder / "soak.yaml", "--report",
                                             folder / "report.json"], stdout=log, stderr=log)

    def _await(self, index: int, what: str, condition: Callable[[Json], bool]) -> Json:
        """The camera's row of the report, once it meets the condition."""
        deadline = time.monotonic() + TIMEOUT_S
        while time.monotonic() < deadline and self.process.poll() is None:
            try:
                with self._client.open(f"http://127.0.0.1:{self._port}/api/report", timeout=5) as answer:
                    row: Json = json.load(answer)["cameras"][index]
                if not is_balanced(row):
                    self.complaints.add(f"{row['name']}: its counts did not add up while it was {row['state']}")
                if condition(row):
                    return row
            except OSError:
                pass  # It is not listening yet.
            time.sleep(0.1)
        if self.process.poll() is not None:
            raise RuntimeError(f"camlane ended early, with status {self.process.returncode}")
        raise RuntimeError(f"camera{index} was not {what} within {TIMEOUT_S} s")

    def _await_frames(self, index: int, what: str, more_than: int = 0) -> None:
        self._await(index, what, lambda row: bool(row["state"] == "live" and row["frames_out"] > more_than))

    def _one_fault(self, index: int, fault: str) -> None:
        camera = self.cameras[index]
        time.sleep(camera.dice.uniform(0, self._pause_s))
        camera.fail(fault)
        lost = self._await(index, f"lost at a {fault}", lambda row: bool(row["state"] != "live"))
        time.sleep(camera.dice.uniform(0, self._pause_s))
        camera.come_back(fault)
        returned = time.monotonic()
        self._await_frames(index, f"back after a {fault}", more_than=lost["frames_out"] + lost["in_flight"])
        took = time.monotonic() - returned
        self.recoveries[fault].append(took)
        if took > RECOVERY_S * (2 if fault == "trickle" else 1) + camera.withholds_s:
            self.complaints.add(f"camera{index} took {took:.1f} s to come back after a {fault}")

    def _torment(self, index: int, faults: list[str]) -> None:
        self._await_frames(index, "live")
        for fault in faults:
            self._one_fault(index, fault)

    def faults_so_far(self) -> int:
        return sum(map(len, self.recoveries.values()))

    def run(self, faults: int) -> None:
        """In each round one camera trickles, which takes as long as the two faults that each of the others has.

        A sample follows each round, when every camera is live, so that samples compare.
        """
        with ThreadPoolExecutor(len(CAMERAS)) as pool:
            while self.faults_so_far() < faults:
                turns = [camera.dice.choices(camera.short_faults, k=2) for camera in self.cameras]
                turns[len(self.samples) % len(CAMERAS)] = ["trickle"]
                list(pool.map(self._torment, range(len(CAMERAS)), turns))
                time.sleep(0.3)
                self.samples.append(resources_of(self.process.pid))
        self.process.terminate()
        if status := self.process.wait(TIMEOUT_S):
            raise RuntimeError(f"camlane ended with status {status}")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for camera in self.cameras:
            camera.close()


def growth_in(samples: list[dict[str, float]]) -> list[str]:
    """Compares two medians, each of a tenth of the samples: those after the first tenth, and the last."""
    tenth = len(samples) / 10
    settled = samples[min(round(tenth), len(samples) - 1):]
    count = max(LEAST_SAMPLES_A_MEDIAN, round(tenth))
    complaints = []
    for key, (factor, amount) in ALLOWED_GROWTH.items():
        first, last = (statistics.median(sample[key] for sample in part) for part in (settled[:count], settled[-count:]))
        print(f"{key}: {first:.1f} after the first tenth, {last:.1f} at the end ({last / first - 1:+.1%}), "
              f"at most {max(sample[key] for sample in samples):.1f}")
        if last > first * factor + amount:
            complaints.append(f"{key} grew: {[round(sample[key]) for sample in samples]}")
    return complaints


def verdict(soak: Soak, report: Json, most_threads: int) -> list[str]:
    print(f"{soak.faults_so_far()} faults in {report['wall_s']:.0f} s on {report['device']}, "
          f"decoded by {', '.join(camera['decoder'] for camera in report['cameras'])}")
    for fault, times in sorted(soak.recoveries.items()):
        print(f"{fault}: {len(times)} times, back after {statistics.median(times):.1f} s, at worst {max(times):.1f} s")
    complaints = sorted(soak.complaints) + growth_in(soak.samples)
    complaints += [f"{camera['name']}: its counts do not add up at the end: {camera}" for camera in report["cameras"]
                   if camera["in_flight"] != 0 or not is_balanced(camera)]
    if (threads := max(sample["threads"] for sample in soak.samples)) > most_threads:
        complaints.append(f"{threads} threads are more than {most_threads}")
    return complaints


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--threads", type=int, default=70, help="the most that camlane may have")
    parser.add_argument("--pause", type=float, default=0.2, metavar="SECONDS",
                        help="the longest idle wait before a fault, and before its end")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parent.parent / "build",
                        help="the folder with camlane")
    parser.add_argument("--clips", type=Path, help="a folder that keeps the cameras' clips for the next run")
    arguments = parser.parse_args()
    if arguments.faults < 1:
        parser.error("--faults must be at least 1")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        try:
            soak = Soak(arguments, folder)
        except (RuntimeError, OSError) as error:
            print(error, file=sys.stderr)
            return 2
        try:
            soak.run(arguments.faults)
            complaints = verdict(soak, json.loads((folder / "report.json").read_text()), arguments.threads)
        except (RuntimeError, subprocess.TimeoutExpired) as error:
            complaints = [f"{error}\n{(folder / 'log.txt').read_text()[-4000:]}"]
        finally:
            soak.close()
    print("\n".join(complaints) or "passed")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
