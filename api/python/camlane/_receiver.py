"""A stage's frames."""

from __future__ import annotations

import math
import time
import weakref
from collections.abc import Callable

from . import _native
from ._arrays import Frame
from ._run import STEP_S, Run
from ._stalls import Stall, StallWatch
from ._values import Count, Flag

DEEPEST = 1024


def native_depth_for(depth: int) -> int:
    """One more, since a loop's variables keep the last frame while it waits for the next."""
    return depth + 1 if 0 < depth < DEEPEST else depth


class Receiver:
    """A stage's frames, in order for each camera. `Pipeline.receive` makes one, and any thread may use it.

    Iterating gives frames until the run is over.
    """

    def __init__(self, native: _native.Receiver, stage: str, depth: int, run: Run, all: Receivers) -> None:
        self._native = native
        self._stage = stage
        self._depth = depth
        self._run = run
        self._all = all
        self._dropped_before_close = 0
        self._full_since: float | None = None

    def next(self, timeout: float | None = None) -> Frame | None:
        """Waits for a frame. Gives None once the run is over, or after `timeout` seconds; `ended` tells which."""
        began = time.monotonic()
        left = math.inf if timeout is None else max(0.0, timeout)
        deadline = began + left
        while (fields := self._native.next(min(left, STEP_S))) is None:
            if self._native.ended():
                return None
            self._all.watch.check(lambda: self._stall_of_next(began, timeout is None))
            left = deadline - time.monotonic()
            if left <= 0:
                return None
        self._full_since = None
        return Frame(*fields)

    def __iter__(self) -> Receiver:
        return self

    def __next__(self) -> Frame:
        frame = self.next()
        if frame is None:
            raise StopIteration
        return frame

    @property
    def ended(self) -> Flag:
        """Whether no more frames will come. `ended()` works too."""
        return Flag(self._native.ended())

    @property
    def dropped(self) -> Count:
        """How many frames it had no room for. `dropped()` works too."""
        return Count(self._dropped_before_close + self._native.dropped())

    def close(self) -> None:
        """Takes no more frames, so that no camera waits for it. Dropping the receiver does the same."""
        self._dropped_before_close += self._native.dropped()
        self._native.close()

    def _stall_of_next(self, began: float, is_endless: bool) -> Stall | None:
        if not self._run.is_started:
            message = "no frame comes before the pipeline's start() is called"
            return Stall(message, time.monotonic() - began, is_endless)
        cameras = self._native.held()
        return self._all.stall(lambda camera: is_endless and camera in cameras, reader=self)

    def _stall(self, blocks: Callable[[str], bool], is_being_read: bool) -> Stall | None:
        full = self._native.full_camera()
        if full is None:
            self._full_since = None
            return None
        camera, is_live, waiting = full
        held = self._native.held().get(camera, 0)
        # Any others are with a CUDA stream, which gives them back by itself.
        most_out = native_depth_for(self._depth)
        if held >= most_out and (is_being_read or not is_live):
            message = (
                f'camera "{camera}" can give no more frames of "{self._stage}", since the program keeps {held} '
                f"of them and depth is {self._depth}. Copy the pictures that you keep, with numpy.array(frame) or "
                "a tensor's clone(), or give receive() a greater depth"
            )
        elif held + waiting >= most_out and not is_being_read and not is_live:
            message = (
                f'camera "{camera}" waits for the receiver of "{self._stage}", which is not being read and has '
                "reached its depth. Read it, give it a greater depth, close() it, or stop() the pipeline"
            )
        else:
            return None
        now = time.monotonic()
        since = self._full_since = self._full_since or now
        seconds = now - since
        if not is_being_read:
            # What the program waits for may be on its way, as from a slow detector.
            seconds = min(seconds, self._run.native.idle_for())
        return Stall(message, seconds, blocks(camera))


class Receivers:
    """Those of one pipeline that are still in use."""

    def __init__(self) -> None:
        self.watch = StallWatch()
        self._each: list[weakref.ref[Receiver]] = []

    def add(self, receiver: Receiver) -> None:
        self._each.append(weakref.ref(receiver))

    def stall(self, blocks: Callable[[str], bool], reader: Receiver | None = None) -> Stall | None:
        """The worst. `blocks` says whether the caller is sure to wait for as long as that camera does."""
        receivers = filter(None, (reference() for reference in self._each))
        stalls = [stall for receiver in receivers if (stall := receiver._stall(blocks, receiver is reader))]
        return max(stalls, key=lambda stall: (stall.is_certain, stall.seconds)) if stalls else None
