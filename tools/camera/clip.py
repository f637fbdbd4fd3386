"""The coded frames that a camera sends, and clips whose frames show their own number."""

import dataclasses
import functools
import hashlib
import json
import math
import os
import subprocess
from pathlib import Path

from . import nal
from .script import Habit, Script

LEAST_FRAMES = 250
FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]


@dataclasses.dataclass(frozen=True)
class Frame:
    number: int  # In the order of showing.
    is_key: bool
    units: list[bytes]  # NAL units with no start codes, or one JPEG.


@dataclasses.dataclass(frozen=True)
class Clip:
    path: Path
    codec: str
    frames: list[Frame]  # In the order of sending.

    @property
    def has_b_frames(self) -> bool:
        return any(frame.number != index for index, frame in enumerate(self.frames))

    def looped(self, index: int) -> Frame:
        """The clip again and again, with numbers that go on."""
        laps, within = divmod(index, len(self.frames))
        frame = self.frames[within]
        return Frame(frame.number + laps * len(self.frames), frame.is_key, frame.units)


def output_of(command: list[str]) -> bytes:
    result = subprocess.run(command, capture_output=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"{command[0]} failed: {result.stderr[-2000:].decode(errors='replace')}")
    return result.stdout


@functools.cache
def read_clip(path: Path) -> Clip:
    """The packets of an H.264, H.265 or MJPEG file, as they are."""
    facts = json.loads(output_of(["ffprobe", "-v", "error", "-select_streams", "v:0", "-of", "json", "-show_entries",
                                  "stream=codec_name:packet=pts,size,flags", str(path)]))
    name, packets = facts["streams"][0]["codec_name"], facts["packets"]
    if name not in ("h264", "hevc", "mjpeg"):
        raise RuntimeError(f"{path} is {name}, which no camera here sends")
    codec = "h265" if name == "hevc" else name
    data = output_of([*FFMPEG, "-i", str(path), "-map", "0:v:0", "-c", "copy", "-f", name, "-"])
    if codec == "mjpeg":
        pictures, at = [], 0
        for packet in packets:
            pictures.append([data[at:at + int(packet["size"])]])
            at += int(packet["size"])
    else:
        pictures = nal.access_units(nal.SYNTAX[codec], data)
    numbers = {pts: number for number, pts in enumerate(sorted(packet["pts"] for packet in packets))}
    return Clip(path, codec, [Frame(numbers[packet["pts"]], "K" in packet["flags"], units)
                              for packet, units in zip(packets, pictures, strict=True)])


def _encoder(script: Script) -> list[str]:
    if script.codec == "mjpeg":
        # RTP carries no Huffman tables, so they must be the standard's.
        return ["-c:v", "mjpeg", "-pix_fmt", "yuvj420p", "-huffman", "default", "-q:v", "5"]
    shared = (f"keyint={script.key_interval}:scenecut=0:open-gop=0:b-adapt=0"
              f":bframes={2 if script.has(Habit.B_FRAMES) else 0}:slices={3 if script.has(Habit.SLICES) else 1}"
              f":intra-refresh={int(script.has(Habit.INTRA_REFRESH))}")
    if script.codec == "h264":
        return ["-c:v", "libx264", "-preset", "veryfast", "-threads", "1", "-x264-params", shared]
    # x265 makes slices only with a pool of threads.
    return ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params", f"{shared}:log-level=error:pools=1:info=0"]


def numbered_clip(script: Script, folder: Path) -> Clip:
    """Ten bars are the bits of each frame's number. The pattern below them moves, so it needs its references right.

    The clip is whole groups, so it loops as an encoder would go on. `folder` keeps it for the next time.
    """
    bars_height = script.height // 3 * 2
    source = (f"testsrc2=s={script.width}x{script.height - bars_height}:r={script.fps}[below];"
              f"color=s=10x2:r={script.fps},format=gray,geq=lum=30+190*mod(floor(N/2^X)\\,2),"
              f"scale={script.width}:{bars_height}:flags=neighbor,format=yuv420p[bars];[bars][below]vstack")
    length = math.ceil(LEAST_FRAMES / script.key_interval) * script.key_interval
    arguments = ["-f", "lavfi", "-i", source, "-frames:v", str(length), *_encoder(script)]
    path = folder / f"{script.codec}-{hashlib.sha256(' '.join(arguments).encode()).hexdigest()[:12]}.mov"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        partial = path.with_stem(f"partial-{os.getpid()}")
        output_of([*FFMPEG, *arguments, str(partial)])
        partial.rename(path)
    return read_clip(path)
