"""What all of one camera's connections share."""

import itertools

from .clip import Clip
from .guard import Guard
from .payloads import payloads_of
from .script import Habit, Script


class Station:
    def __init__(self, script: Script, clip: Clip, port: int) -> None:
        self.script = script
        self.clip = clip
        self.origin = f"{script.scheme}://127.0.0.1:{port}"
        self.stream_path = f"/moved{script.path}" if script.has(Habit.REDIRECT) else script.path
        self.guard = Guard(script)
        self.is_rtsp = script.scheme.startswith("rtsp")
        # Cut beforehand, so that one process can be many cameras.
        self.payloads = [payloads_of(script, clip.codec, frame) for frame in clip.frames] if self.is_rtsp else []
        self.snapshots = itertools.count(script.first_frame)
        # When each frame's last RTP packet was handed to the system, on the monotonic clock.
        self.sent: list[float] = []
