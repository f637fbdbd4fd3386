"""The jobs of targets.py that time camlane from outside, with RTSP cameras on loopback."""

import contextlib
import json
import math
import multiprocessing
import os
import re
import socket
import statistics
import subprocess
import sys
import time
import urllib.parse
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, BinaryIO

from camera import CameraProcess, Clip, Script, read_clip
from camera.clip import FFMPEG, output_of
from camera.sdp import VIDEO_TRACK
from resources import cpu_seconds, resources_of

Json = dict[str, Any]
Figures = dict[str, float]

FPS = 30
TIMEOUT_S = 60
CAMERAS_A_PROCESS = 4
SETTLING_S, STEADY_S = 1, 6
WIRE_FRAMES, WIRE_WARM_UP_FRAMES = 300, 30
SMALL_WIDTH, SMALL_HEIGHT = 160, 120
SMALL_BYTES = SMALL_WIDTH * SMALL_HEIGHT * 4


def without_b_frames(feed: Path, copy: Path) -> Clip:
    """A B-frame's pixels wait for a later frame, which says nothing of the receiver."""
    clip = read_clip(feed)
    if not clip.has_b_frames:
        return clip
    bitrate = 8 * FPS * feed.stat().st_size // len(clip.frames)
    output_of([*FFMPEG, "-r", str(FPS), "-i", str(feed), "-an", "-c:v", "libx264", "-preset", "veryfast", "-bf", "0",
               "-g", str(FPS), "-sc_threshold", "0", "-b:v", str(bitrate), str(copy)])
    return read_clip(copy)


def time_frames(pipe: Path, results: Connection) -> None:
    """Sends when each frame's last byte was read."""
    arrivals = []
    with open(pipe, "rb") as frames:
        while len(frames.read(SMALL_BYTES)) == SMALL_BYTES:
            arrivals.append(time.monotonic())
    results.send(arrivals)


def ask(stream: BinaryIO, client: socket.socket, request: str, header: str) -> str:
    client.sendall(f"{request} RTSP/1.0\r\nCSeq: 1\r\n{header}\r\n\r\n".encode())
    head = b""
    while line := stream.readline().strip():
        head += line + b"\n"
    return head.decode()


def relay(uri: str, pipe: Path) -> None:
    """The floor: it reads the packets, and writes a blank picture after each frame's last."""
    address = urllib.parse.urlsplit(uri)
    picture = bytes(SMALL_BYTES)
    with socket.create_connection((address.hostname, address.port or 0)) as client, \
            client.makefile("rb") as stream, open(pipe, "wb", buffering=0) as out:
        answer = ask(stream, client, f"SETUP {uri}/{VIDEO_TRACK}", "Transport: RTP/AVP/TCP;unicast;interleaved=0-1")
        ask(stream, client, f"PLAY {uri}", re.findall(r"Session: \w+", answer)[0])
        while header := stream.read(4):
            packet = stream.read(int.from_bytes(header[2:], "big"))
            if header[1] == 0 and packet[1] & 0x80:
                out.write(picture)


@contextlib.contextmanager
def in_background(function: Callable[..., None], *arguments: object) -> Iterator[None]:
    process = multiprocessing.get_context("spawn").Process(target=function, args=arguments, daemon=True)
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()


@contextlib.contextmanager
def timed_pipe(pipe: Path) -> Iterator[Callable[[], list[float]]]:
    """Gives a function for the frames' times, to be called once the writer has gone."""
    pipe.unlink(missing_ok=True)
    os.mkfifo(pipe)
    results, far_end = multiprocessing.Pipe()

    def arrivals() -> list[float]:
        if not results.poll(TIMEOUT_S):
            raise RuntimeError(f"nothing wrote to {pipe.name}")
        return list(results.recv())

    with results, far_end, in_background(time_frames, pipe, far_end):
        yield arrivals


def delays_ms(sent: list[float], arrivals: list[float], dropped: int) -> dict[int, float]:
    """By the frame's place in the stream. Frames that were dropped must be those of the warm-up."""
    delays = {index: 1e3 * (arrival - sent[index])
              for index, arrival in zip(range(dropped, len(sent)), arrivals) if index >= WIRE_WARM_UP_FRAMES}
    if len(delays) < WIRE_FRAMES // 2 or min(delays.values()) < 0:
        raise RuntimeError(f"frames cannot be paired: {len(sent)} sent, {len(arrivals)} read, {dropped} dropped")
    return delays


def p99(values: list[float]) -> float:
    return sorted(values)[math.ceil(0.99 * len(values)) - 1]


def dropped_in(report: Json) -> int:
    return sum(sum(row["dropped"].values()) for row in report["cameras"] + report["outputs"])


class Client:
    """A program that reads the cameras."""

    def __init__(self, command: list[str], log: Path) -> None:
        self._log = log
        with open(log, "w") as file:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file)

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def _failure(self, what: str) -> RuntimeError:
        return RuntimeError(f"{what}:\n{self.log()[-2000:]}")

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + TIMEOUT_S
        while not condition():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise self._failure("not every camera was read")
            time.sleep(0.25)

    def stop(self) -> None:
        self.process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(TIMEOUT_S)
        if self.process.returncode != 0:
            raise self._failure(f"it did not stop in order ({self.process.returncode})")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


class Cameras:
    """No two send a frame, or a key frame, at the same moment."""

    def __init__(self, clips: list[Clip], count: int) -> None:
        plans = [(Script(fps=FPS, phase_s=i / count * (1 + 1 / FPS)), clips[i % len(clips)]) for i in range(count)]
        processes = math.ceil(count / CAMERAS_A_PROCESS)
        self._processes = [CameraProcess(plans[first::processes]) for first in range(processes)]
        self.uris = [uri for process in self._processes for uri in process.uris]

    def frames_sent(self) -> list[int]:
        return [len(times) for process in self._processes for times in process.sent()]

    def close(self) -> None:
        for process in self._processes:
            process.close()


def steady_state(client: Client, cameras: Cameras) -> Figures:
    """`sent_fps` shows whether the cameras kept their rate, which a client that stops reading also lowers."""
    time.sleep(SETTLING_S)
    pid = client.process.pid
    start, cpu_before, sent_before = time.monotonic(), cpu_seconds(pid), sum(cameras.frames_sent())
    time.sleep(STEADY_S)
    end, cpu_after, sent_after = time.monotonic(), cpu_seconds(pid), sum(cameras.frames_sent())
    if client.process.poll() is not None:
        raise RuntimeError(f"it ended early:\n{client.log()[-2000:]}")
    now = resources_of(pid)
    return {"cores": (cpu_after - cpu_before) / (end - start), "rss_mb": now["rss_mb"], "threads": now["threads"],
            "sent_fps": (sent_after - sent_before) / (end - start) / len(cameras.uris)}


class LiveJobs:
    """Each public method runs one job once. `command` makes camlane's command line from a config."""

    def __init__(self, command: Callable[[Json], list[str]], feeds: list[Path], folder: Path) -> None:
        self._command = command
        self._feeds = feeds
        self._folder = folder
        self._report = folder / "report.json"
        self._clips: list[Clip] = []

    def _clips_for(self, count: int) -> list[Clip]:
        for i in range(len(self._clips), min(count, len(self._feeds))):
            self._clips.append(without_b_frames(self._feeds[i], self._folder / f"camera{i}.mov"))
        return self._clips

    def _camlane(self, uris: list[str], config: Json) -> contextlib.closing[Client]:
        cameras = [{"name": f"camera{i}", "uri": uri, "transport": "tcp"} for i, uri in enumerate(uris)]
        command = self._command({"cameras": cameras, "log": {"interval": 0}, **config})
        return contextlib.closing(Client([*command, "--report", str(self._report)], self._folder / "log.txt"))

    def wire(self, stages: list[Json]) -> Figures:
        """The relay runs at the same time, on a camera that sends halfway between the other's frames."""
        clip = self._clips_for(1)[0]
        pipe, floor_pipe = self._folder / "wire.rgba", self._folder / "floor.rgba"
        config = {"stages": [*stages, {"type": "resize", "width": SMALL_WIDTH, "height": SMALL_HEIGHT}],
                  "outputs": [{"uri": str(pipe), "overwrite": True}]}
        plans = [(Script(fps=FPS, frames=WIRE_FRAMES, phase_s=phase_s), clip) for phase_s in (0, 0.5 / FPS)]
        with contextlib.closing(CameraProcess(plans)) as cameras, \
                timed_pipe(pipe) as arrivals, timed_pipe(floor_pipe) as floor_arrivals:
            with in_background(relay, cameras.uris[1], floor_pipe), self._camlane(cameras.uris[:1], config) as client:
                client.wait_until(lambda: "is live" in client.log())
                # The cameras are not asked while they are timed.
                time.sleep(WIRE_FRAMES / FPS)
                client.wait_until(lambda: min(map(len, cameras.sent())) >= WIRE_FRAMES)
                time.sleep(0.2)
                client.stop()
            sent, floor_sent = cameras.sent()
            dropped = dropped_in(json.loads(self._report.read_text()))
            delays = delays_ms(sent, arrivals(), dropped)
            floor = list(delays_ms(floor_sent, floor_arrivals(), 0).values())
        of_key_frames = [delay for index, delay in delays.items() if clip.looped(index).is_key]
        return {"median_ms": statistics.median(delays.values()), "p99_ms": p99(list(delays.values())),
                "key_median_ms": statistics.median(of_key_frames or [math.nan]), "max_ms": max(delays.values()),
                "floor_median_ms": statistics.median(floor), "floor_p99_ms": p99(floor),
                "frames_timed": len(delays), "dropped": dropped}

    def load(self, count: int) -> Figures:
        with contextlib.closing(Cameras(self._clips_for(count), count)) as cameras, \
                self._camlane(cameras.uris, {}) as client:
            client.wait_until(lambda: client.log().count("is live") >= count)
            figures = steady_state(client, cameras)
            client.stop()
        report = json.loads(self._report.read_text())
        figures |= {"cores_whole_run": report["cpu_s"] / report["wall_s"], "peak_rss_mb": report["peak_rss_mb"],
                    "dropped": dropped_in(report), "reconnects": sum(row["reconnects"] for row in report["cameras"])}
        try:
            peer = self._peer(count, in_hardware=report["cameras"][0]["decoder"].startswith("nv"))
        except (RuntimeError, OSError) as error:
            print(f"there is no figure for gst-launch-1.0: {error}", file=sys.stderr)
            return figures
        return figures | {f"peer_{key}": value for key, value in peer.items()}

    def _peer(self, count: int, in_hardware: bool) -> Figures:
        """It only receives and decodes."""
        decoder = "nvh264dec ! video/x-raw(memory:CUDAMemory)" if in_hardware else "avdec_h264"
        with contextlib.closing(Cameras(self._clips_for(count), count)) as cameras:
            chains = " ".join(f"rtspsrc location={uri} protocols=tcp latency=100 ! rtph264depay ! h264parse ! {decoder}"
                              " ! fakesink sync=false async=false" for uri in cameras.uris)
            with contextlib.closing(Client(["gst-launch-1.0", *chains.split()], self._folder / "log.txt")) as client:
                # Its decoders are made one after another, as the first frames come.
                client.wait_until(lambda: min(cameras.frames_sent()) >= FPS * (1 + count // 10))
                return steady_state(client, cameras)
