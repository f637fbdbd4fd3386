"""The endless bodies that HTTP cameras send, piece by piece at the camera's pace."""

import itertools
import math
import subprocess
import time
from collections.abc import Generator

from . import jpeg, timing
from .clip import FFMPEG, Clip
from .script import Habit, Script

Pieces = Generator[bytes, None, None]

BOUNDARY = "frame"


def picture(script: Script, clip: Clip, index: int) -> bytes:
    data = clip.looped(index).units[0]
    if script.has(Habit.NO_HUFFMAN):
        data = jpeg.without_huffman_tables(data) + bytes(index % 8)
    if script.has(Habit.EXIF_THUMBNAILS):
        # It shows another number, so a client that takes it for a frame is found out.
        data = jpeg.with_thumbnail(data, clip.frames[-1].units[0])
    return data


def _part(script: Script, data: bytes) -> bytes:
    if script.has(Habit.NO_MULTIPART):
        return data
    end = "\n" if script.has(Habit.LF_ONLY) else "\r\n"
    boundary = f"--{'another' if script.has(Habit.WRONG_BOUNDARY) else BOUNDARY}{end}".encode()
    length = "" if script.has(Habit.NO_LENGTHS) else f"Content-Length: {len(data)}{end}"
    part = f"Content-Type: image/jpeg{end}{length}{end}".encode() + data + end.encode()
    return part + boundary if script.has(Habit.NO_FIRST_BOUNDARY) else boundary + part


def _pictures(script: Script, clip: Clip) -> Pieces:
    schedule = timing.Schedule(script)
    for count in itertools.count():
        if math.isinf(due := schedule.due(count)):
            return
        time.sleep(max(0.0, due - time.monotonic()))
        yield _part(script, picture(script, clip, script.first_frame + count))


def _container(script: Script, clip: Clip, muxer: list[str]) -> Pieces:
    command = [*FFMPEG, "-re", "-stream_loop", "-1", "-i", str(clip.path)]
    if script.has(Habit.AUDIO_FIRST):
        command += ["-re", "-f", "lavfi", "-i", "anullsrc=r=16000:cl=mono", "-map", "1:a", "-c:a", "aac"]
    if script.first_frame > 0:
        command += ["-copyinkf", "-ss", str(script.first_frame / script.fps)]
    command += ["-map", "0:v", "-c:v", "copy", "-flush_packets", "1", *muxer, "-"]
    with subprocess.Popen(command, bufsize=0, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        try:
            while piece := process.stdout.read(65536):
                yield piece
        finally:
            process.kill()


def stream(script: Script, clip: Clip) -> tuple[str, Pieces]:
    """The content type, and the body."""
    if script.has(Habit.FLV):
        return "video/x-flv", _container(script, clip, ["-f", "flv", "-flvflags", "no_duration_filesize"])
    if script.has(Habit.TRANSPORT_STREAM):
        return "video/mp2t", _container(script, clip, ["-f", "mpegts"])
    if script.has(Habit.NO_MULTIPART):
        return "video/x-motion-jpeg", _pictures(script, clip)
    return f"multipart/x-mixed-replace; boundary={BOUNDARY}", _pictures(script, clip)
