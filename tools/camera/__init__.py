"""Cameras on loopback with the habits of real ones, for the tests, the soak and the speed jobs.

As a program: `python3 -m tools.camera --help`. It needs only the standard library, ffmpeg and ffprobe.
"""

from .clip import Clip, numbered_clip, read_clip
from .process import CameraProcess
from .script import Habit, Script
from .server import Camera

__all__ = ["Camera", "CameraProcess", "Clip", "Habit", "Script", "numbered_clip", "read_clip"]
