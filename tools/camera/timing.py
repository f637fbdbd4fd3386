"""When a camera sends each frame, and what its clock says of it."""

import math
import time

from .script import Habit, Script

RTP_HZ = 90000
# The habits that strike once do so after this long, and those that repeat do so this often.
PERIOD_S = 2
STALL_S = 0.7


def is_struck(script: Script, count: int) -> bool:
    """Picks one frame in each period. With a key frame each second, it lies in mid-group."""
    period = PERIOD_S * script.fps
    return count % period == period * 3 // 4


def has_changed(script: Script, count: int) -> bool:
    return count >= PERIOD_S * script.fps


def timestamp(script: Script, count: int) -> int:
    """Of the frame that is shown so many after the stream's first."""
    ticks = count * RTP_HZ // script.fps
    origin = 2**32 - PERIOD_S * RTP_HZ if script.has(Habit.CLOCK_WRAPS) else 1_000_000_000
    if script.has(Habit.CLOCK_CONSTANT):
        ticks = 0
    if script.has(Habit.CLOCK_SLOW):
        ticks //= 2
    if script.has(Habit.CLOCK_RESETS) and has_changed(script, count):
        origin = -PERIOD_S * RTP_HZ
    if script.has(Habit.CLOCK_STEPS) and has_changed(script, count):
        origin += 30 * RTP_HZ
    if script.has(Habit.CLOCK_STRAYS) and is_struck(script, count):
        origin += (-1) ** (count // (PERIOD_S * script.fps)) * 3 * 3600 * RTP_HZ
    return int(origin + ticks) % 2**32


class Schedule:
    """Of one stream, from now, on the monotonic clock. A frame that is sent late does not move the next."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self._start = time.monotonic()
        if script.phase_s >= 0:
            self._start += (script.phase_s - self._start) % 1

    def due(self, count: int) -> float:
        if 0 < self._script.frames <= count:
            return math.inf
        seconds = count / self._script.fps
        left_of_period = PERIOD_S - seconds % PERIOD_S
        if self._script.has(Habit.BURSTS) and left_of_period < STALL_S:
            seconds += left_of_period
        return self._start + seconds
