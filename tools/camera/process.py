"""Cameras in a process of their own, which can be frozen and killed, and shares no lock with what times them."""

import contextlib
import gc
import multiprocessing
import os
from multiprocessing.connection import Connection

from .clip import Clip
from .script import Script
from .server import Camera


def _serve(plans: list[tuple[Script, Clip]], parent: Connection) -> None:
    cameras = [Camera(script, clip) for script, clip in plans]
    gc.freeze()  # Collections would pause the sending to look through every payload.
    parent.send([camera.uri for camera in cameras])
    # The pipe closes however the parent ends, so no camera outlives it.
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        while True:
            parent.recv()
            parent.send([list(camera.sent) for camera in cameras])


class CameraProcess:
    """Its cameras listen once it is made."""

    def __init__(self, plans: list[tuple[Script, Clip]]) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(plans, far_end), daemon=True)
        self._process.start()
        far_end.close()
        try:
            self.uris: list[str] = self._pipe.recv()
        except EOFError as error:
            raise RuntimeError("a camera did not start") from error

    def sent(self) -> list[list[float]]:
        """For each RTSP camera, when each frame's last packet was sent, on the monotonic clock."""
        self._pipe.send(None)
        times: list[list[float]] = self._pipe.recv()
        return times

    def signal(self, number: int) -> None:
        assert self._process.pid is not None
        os.kill(self._process.pid, number)

    def close(self) -> None:
        """Kills it."""
        self._process.kill()
        self._process.join()
        self._pipe.close()
