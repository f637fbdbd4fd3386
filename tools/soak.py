#!/usr/bin/env python3
"""Runs four RTSP cameras on loopback through camlane while they are killed and frozen at random."""

import argparse
import json
import random
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

TIMEOUT_S = 30
# How far the last third of the run may lie above the first: a factor, and an amount.
ALLOWED_GROWTH = {"rss_mb": (1.1, 0), "threads": (1.0, 4), "descriptors": (1.0, 8)}


def free_port() -> int:
    """Stays below the ports that clients are given, since a killed camera must get its own back."""
    while True:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port := random.SystemRandom().randrange(10000, 20000)))
                return port
            except OSError:
                continue


def is_balanced(camera: dict[str, Any]) -> bool:
    accounted_for = camera["frames_out"] + sum(camera["dropped"].values()) + camera["in_flight"]
    return bool(camera["frames_received"] == accounted_for)


class Camera:
    def __init__(self, build: Path, codec: str) -> None:
        self.port = free_port()
        self._command = [str(build / "fake-camera"), str(self.port), codec, "320", "240"]
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Soak:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.cameras = [Camera(arguments.build, codec) for codec in ("h264", "h264", "h265", "mjpeg")]
        self.samples: list[dict[str, float]] = []
        self.recoveries: list[float] = []
        self.imbalances: set[str] = set()
        self._port = free_port()
        self._client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self._together = threading.Barrier(len(self.cameras), action=self._sample)
        (folder / "soak.yaml").write_text(json.dumps({
            "backend": arguments.backend,
            "cameras": [{"name": f"camera{i}", "uri": f"rtsp://127.0.0.1:{camera.port}/cam", "timeout_s": 1,
                         "transport": "udp" if i == 1 else "tcp"} for i, camera in enumerate(self.cameras)],
            "stages": ["rgba", {"type": "bilateral", "diameter": 5}, {"type": "mosaic", "width": 640, "height": 480}],
            "outputs": [{"uri": "out/{segment}.mp4", "segment_s": 10, "max_gb": 0.02}],
            "record": {"dir": "recordings", "segment_s": 10, "max_gb": 0.02},
            "web": {"listen": f"127.0.0.1:{self._port}"},
            "log": {"interval": 0},
        }))
        with open(folder / "log.txt", "w") as log:
            self.process = subprocess.Popen([arguments.build / "camlane", "run", folder / "soak.yaml", "--report",
                                             folder / "report.json"], stdout=log, stderr=log)

    def _await_state(self, index: int, live: bool) -> None:
        deadline = time.monotonic() + TIMEOUT_S
        while time.monotonic() < deadline and self.process.poll() is None:
            if live and self.cameras[index].process.poll() is not None:
                self.cameras[index].start()  # GStreamer's server sometimes dies on waking.
            try:
                with self._client.open(f"http://127.0.0.1:{self._port}/api/report", timeout=5) as answer:
                    row = json.load(answer)["cameras"][index]
                if not is_balanced(row):
                    self.imbalances.add(f"{row['name']}: its counts did not add up while it was {row['state']}")
                if (row["state"] == "live") == live:
                    return
            except OSError:
                pass  # It is not listening yet.
            time.sleep(0.1)
        self._together.abort()
        raise RuntimeError(f"camera{index} was not {'live' if live else 'lost'} within {TIMEOUT_S} s")

    def _sample(self) -> None:
        """Runs while every camera is live, so that samples compare."""
        time.sleep(0.5)
        proc = Path(f"/proc/{self.process.pid}")
        status = dict(line.split(":", 1) for line in (proc / "status").read_text().splitlines())
        self.samples.append({"rss_mb": int(status["VmRSS"].split()[0]) / 1024, "threads": int(status["Threads"]),
                             "descriptors": len(list((proc / "fd").iterdir()))})

    def torment(self, index: int, faults: int) -> None:
        camera, dice = self.cameras[index], random.Random(index)
        self._await_state(index, True)
        try:
            for _ in range(faults):
                time.sleep(dice.uniform(0, 2))
                freeze = dice.random() < 0.5
                if freeze:
                    camera.process.send_signal(signal.SIGSTOP)
                else:
                    camera.kill()
                self._await_state(index, False)
                time.sleep(dice.uniform(0, 2))
                if freeze:
                    camera.process.send_signal(signal.SIGCONT)
                else:
                    camera.start()
                returned = time.monotonic()
                self._await_state(index, True)
                self.recoveries.append(time.monotonic() - returned)
                self._together.wait()
        except threading.BrokenBarrierError:
            pass  # Another camera's thread has the cause.

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for camera in self.cameras:
            camera.kill()


def faults_in(soak: Soak, report: dict[str, Any]) -> list[str]:
    faults = list(soak.imbalances)
    faults += [f"{camera['name']}: its counts do not add up at the end: {camera}" for camera in report["cameras"]
               if camera["in_flight"] != 0 or not is_balanced(camera)]
    print(f"{len(soak.recoveries)} kills and freezes in {report['wall_s']:.0f} s on {report['device']}, decoded by "
          f"{', '.join(camera['decoder'] for camera in report['cameras'])}")
    print(f"back after {statistics.median(soak.recoveries):.1f} s, at worst {max(soak.recoveries):.1f} s")
    if max(soak.recoveries) > 5:
        faults.append("a camera took more than 5 s to come back")
    third = max(1, len(soak.samples) // 3)
    for key, (factor, amount) in ALLOWED_GROWTH.items():
        first, last = (statistics.median(sample[key] for sample in part)
                       for part in (soak.samples[:third], soak.samples[-third:]))
        print(f"{key}: {first:.0f} in the first third, {last:.0f} in the last")
        if last > first * factor + amount:
            faults.append(f"{key} grew: {[round(sample[key]) for sample in soak.samples]}")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parent.parent / "build",
                        help="the folder with camlane and fake-camera, which tools/test.sh builds")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        soak = Soak(arguments, folder)
        try:
            with ThreadPoolExecutor(len(soak.cameras)) as pool:
                list(pool.map(lambda index: soak.torment(index, max(1, arguments.faults // 4)), range(4)))
            soak.process.terminate()
            if status := soak.process.wait(TIMEOUT_S):
                raise RuntimeError(f"camlane ended with status {status}")
            faults = faults_in(soak, json.loads((folder / "report.json").read_text()))
        except (RuntimeError, subprocess.TimeoutExpired) as error:
            faults = [f"{error}\n{(folder / 'log.txt').read_text()[-4000:]}"]
        finally:
            soak.close()
    print("\n".join(faults) or "passed")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
