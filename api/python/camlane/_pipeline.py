"""The public pipeline."""

from __future__ import annotations

import json
import os
import threading
import time
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from . import _native
from ._detector import Detector, DetectorCall
from ._log import LogRelay, OnLog
from ._native import Error
from ._pictures import FORMATS, Format, Matrix, Picture
from ._receiver import Receiver, Receivers, native_depth_for
from ._run import STEP_S, Run, wait_in_steps
from ._stalls import Stall
from ._values import Flag, index_of, stream_address


class Pipeline:
    """Load it, ask for receivers, start it. From then on any thread may use it.

    Leaving its `with` block, dropping it and the interpreter's exit each stop it and finish its outputs. All
    waits let other threads run, and Ctrl-C interrupts them.
    """

    _run: Run
    _gpu: int | None
    _receivers: Receivers
    _turns_to_push: dict[str, threading.Lock]
    # Of each camera that has not ended, the thread that pushed last.
    _pushers: dict[str, threading.Thread]

    def __init__(self) -> None:
        raise TypeError("Pipeline.load() and Pipeline.parse() make a pipeline")

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        detectors: Mapping[str, Detector] | None = None,
        set: Iterable[str] = (),
        frames: int | None = 0,
        overwrite: bool = False,
        on_log: OnLog | None = None,
    ) -> Pipeline:
        """Reads a config file.

        Args:
            detectors: By the names that `detect` stages give as their `model`. Each stage calls its detector
                on a thread of its own, for one batch at a time. An exception fails that stage.
            set: PATH=VALUE, as for --set.
            frames: Stops each camera after this many; 0 does not.
            overwrite: Lets outputs replace files.
            on_log: Is given each message's level (trace, debug, info, warn or error) and text, in place of
                standard error. It is called for one message at a time, and the pipeline does not wait for it.
        """
        return cls._open(os.fsencode(path), True, detectors, set, frames, overwrite, on_log)

    @classmethod
    def parse(
        cls,
        yaml: str,
        *,
        detectors: Mapping[str, Detector] | None = None,
        set: Iterable[str] = (),
        frames: int | None = 0,
        overwrite: bool = False,
        on_log: OnLog | None = None,
    ) -> Pipeline:
        """Like `load`, from a config's text. Relative paths start at the working directory."""
        return cls._open(yaml.encode(errors="surrogateescape"), False, detectors, set, frames, overwrite, on_log)

    @classmethod
    def _open(
        cls,
        source: bytes,
        is_path: bool,
        detectors: Mapping[str, Detector] | None,
        changes: Iterable[str],
        frames: int | None,
        overwrite: bool,
        on_log: OnLog | None,
    ) -> Pipeline:
        if isinstance(changes, (str, Mapping)):
            raise TypeError('set must be a list of PATH=VALUE, such as ["backend=cpu"]')
        if frames is not None and frames < 0:
            raise Error(f"frames must be 0 or more, not {frames}")
        sets = [os.fsencode(change) for change in changes]
        calls: dict[str, _native._Call] = {name: DetectorCall(call) for name, call in (detectors or {}).items()}
        log = None if on_log is None else LogRelay(on_log)
        queue = None if log is None else log.queue
        run = Run(log)
        run.load(lambda: run.native.load(source, is_path, sets, frames or 0, overwrite, calls, queue))
        self = cls.__new__(cls)
        self._run = run
        self._gpu = run.native.gpu()
        self._receivers = Receivers()
        self._turns_to_push = {}
        self._pushers = {}
        return self

    @property
    def on_gpu(self) -> Flag:
        """Whether its backend is CUDA. `on_gpu()` works too."""
        return Flag(self._gpu is not None)

    def receive(
        self,
        stage: str,
        *,
        memory: Literal["host", "gpu"] = "host",
        camera: str | None = None,
        format: Literal["rgba", "gray"] = "rgba",
        depth: int = 4,
    ) -> Receiver:
        """Asks for a stage's frames, before the start.

        Args:
            stage: A stage's name, or "decode".
            camera: None takes every camera that comes out of the stage.
            depth: How many of each camera's frames may be waiting or kept, besides the one that your loop is
                at. Beyond that a live camera drops this receiver's oldest waiting frame, and a file waits.
        """
        on_gpu = index_of("memory", memory, ("host", "gpu")) == 1
        format_index = index_of("format", format, FORMATS)
        native = self._run.native.receive(stage, camera or "", on_gpu, format_index, native_depth_for(depth))
        receiver = Receiver(native, stage, depth, self._run, self._receivers)
        self._receivers.add(receiver)
        return receiver

    def start(self) -> None:
        """Opens the cameras and the outputs, and returns once they run."""
        self._run.start()

    def push(
        self,
        camera: str,
        image: Any,
        captured: float | None = None,
        *,
        format: Format | None = None,
        matrix: Matrix = "bt601",
        full_range: bool = False,
        stream: Any = None,
    ) -> bool:
        """Copies a picture into the app:// camera of that name. False once no more are wanted.

        It returns once the picture is copied. A camera that is not live makes it wait for room.

        Args:
            image: A uint8 array in host or GPU memory, with any strides.
            captured: When it was taken, on the clock of `time.monotonic`.
            format: By default the shape decides: (height, width, 4) is rgba, (height, width, 3) rgb, and
                (height, width) gray. nv12 and i420 are (height * 3 / 2, width), and yuy2 and uyvy
                (height, width, 2).
            matrix, full_range: For the YUV formats.
            stream: The CUDA stream to copy on. Any is safe, since it is made to wait for the picture.
        """
        address = stream_address(stream)
        picture = Picture.to_read(image, format, address)
        if self._gpu is not None and picture.gpu not in (None, self._gpu):
            raise Error(f"the picture is on GPU {picture.gpu}, and the pipeline on GPU {self._gpu}")
        pixels = picture.image(matrix, full_range)
        captured_ns = None if captured is None else round(captured * 1e9)
        native = self._run.native
        # Otherwise another thread could take the room, and leave this one in a wait that Ctrl-C cannot end.
        with self._turns_to_push.setdefault(camera, threading.Lock()):
            while not native.wait_for_room(camera, STEP_S):
                self._receivers.watch.check(lambda: self._receivers.stall(lambda full: full == camera))
            wants_more = native.push(camera, pixels, captured_ns, address)
            if wants_more:
                self._pushers[camera] = threading.current_thread()
            else:
                self._pushers.pop(camera, None)
            return wants_more

    def end(self, camera: str) -> None:
        """That app:// camera has no more frames."""
        self._run.native.end(camera)
        self._pushers.pop(camera, None)

    def reload(self) -> None:
        """Reads the config file again, and changes what differs. If it raises Error, the run goes on as it was."""
        wait_in_steps(self._run.native.reload().wait_for)

    def set(self, setting: str) -> None:
        """Changes a stage's parameter from the next frame, as in "stages.smooth.diameter=5", until the next reload."""
        wait_in_steps(self._run.native.set(os.fsencode(setting)).wait_for)

    def save_incident(self, before_s: float | None = None, after_s: float | None = None) -> str:
        """Keeps the recording around this moment in a new folder, which it returns. The defaults are the config's."""
        return os.fsdecode(self._run.native.save_incident(before_s, after_s))

    def wait(self) -> bool:
        """Waits until the inputs have ended and the outputs are finished. True if nothing failed."""
        if _native.is_detector_thread():
            raise Error("a detector cannot wait for a pipeline, which waits for it; it may call stop()")
        if self._run.is_untouched:
            raise Error("there is nothing to wait for before start() is called")
        began = time.monotonic()
        while not self._run.is_over(STEP_S):
            self._receivers.watch.check(lambda: self._receivers.stall(lambda _: True) or self._missing_end(began))
        wait_in_steps(self._run.native.wait().wait_for)
        self._run.flush_log()
        return self._has_no_errors()

    def stop(self) -> bool:
        """Stops the cameras, and waits until the outputs are finished. True if nothing failed.

        In a detector it returns at once, and the run ends after the frames that are on their way.
        """
        if _native.is_detector_thread():
            self._run.request_stop()
            return self._has_no_errors()
        self._pushers.clear()
        self._run.stop()
        return self.wait()

    def close(self) -> None:
        """Stops it, and frees its memory and its ports. Its report and its frames stay valid."""
        self._run.close()

    def report(self) -> dict[str, Any]:
        """The report, at any time. `report()["errors"]` lists what failed."""
        report: dict[str, Any] = json.loads(self._run.native.report())
        return report

    def _missing_end(self, since: float) -> Stall | None:
        for camera, pusher in list(self._pushers.items()):
            if pusher is threading.current_thread():
                message = f'wait() waits for camera "{camera}", which this thread has pushed to; call end() first'
                return Stall(message, min(time.monotonic() - since, self._run.native.idle_for()), False)
        return None

    def _has_no_errors(self) -> bool:
        return not self.report()["errors"]

    def __enter__(self) -> Pipeline:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        # Closing frees the detectors, and one of them may have been all that kept this.
        if hasattr(self, "_run") and not self._run.is_closing:
            self._run.close()
