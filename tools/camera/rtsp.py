"""One client's RTSP session (RFC 2326). One thread answers its requests and sends its frames."""

import contextlib
import math
import secrets
import time

from . import rtp, sdp, timing, transport
from .connection import Answer, Connection, Request
from .script import Habit
from .station import Station

PROTOCOL = "RTSP/1.0"


class Session:
    def __init__(self, station: Station, connection: Connection) -> None:
        self._station = station
        self._script = station.script
        self._connection = connection
        self._id = secrets.token_hex(6)
        self._timeout_s = 3 if self._script.has(Habit.SESSION_TIMEOUT) else 60
        self._methods = ["OPTIONS", "DESCRIBE", "SETUP", "PLAY", "TEARDOWN", "SET_PARAMETER"]
        if not self._script.has(Habit.NO_GET_PARAMETER):
            self._methods.append("GET_PARAMETER")
        self._base = f"{station.origin}{station.stream_path}/"
        self._cleanup = contextlib.ExitStack()
        self._tracks: dict[str, transport.Transport] = {}
        self._video = rtp.VideoStream(station.script, station.clip, station.payloads)
        self._schedule: timing.Schedule | None = None
        self._count = 0
        self._expiry = math.inf

    def run(self) -> None:
        with self._cleanup:
            while time.monotonic() < self._expiry:
                due = self._schedule.due(self._count) if self._schedule else math.inf
                if request := self._connection.next_request(min(due, self._expiry)):
                    if not self._serve(request):
                        return
                elif time.monotonic() >= due:
                    self._send_frame()

    def _serve(self, request: Request) -> bool:
        """Whether the session goes on."""
        if request.method == "GET_PARAMETER" and self._script.has(Habit.NO_GET_PARAMETER):
            return False
        if self._script.has(Habit.HANGS_UP_ON_TCP) and "TCP" in request.headers.get("transport", ""):
            return False
        answer = self._station.guard.refusal(request) or self._answer(request)
        self._connection.answer(PROTOCOL, answer, f"CSeq: {request.headers.get('cseq', 0)}")
        if request.method == "PLAY" and self._script.has(Habit.HANGS_UP_AFTER_PLAY):
            self._play_unattended()
            return False
        if request.method in ("OPTIONS", "DESCRIBE") and self._script.has(Habit.HANGS_UP_EARLY):
            return False
        return request.method != "TEARDOWN"

    def _play_unattended(self) -> None:
        self._connection.hang_up()
        while self._schedule and self._count < 10 * self._script.fps:
            time.sleep(max(0.0, self._schedule.due(self._count) - time.monotonic()))
            self._send_frame()

    def _answer(self, request: Request) -> Answer:
        if request.method not in self._methods:
            return Answer("501 Not Implemented")
        session = request.headers.get("session")
        needs_session = request.method == "PLAY" or (request.method == "SETUP" and bool(self._tracks))
        if session != self._id and (session is not None or needs_session):
            return Answer("454 Session Not Found")
        if session is not None:
            self._renew()
        match request.method:
            case "OPTIONS":
                return Answer(headers=[f"Public: {', '.join(self._methods)}"])
            case "DESCRIBE":
                return self._describe(request)
            case "SETUP":
                return self._set_up(request)
            case "PLAY":
                return self._play(request)
            case _:
                return Answer(headers=[f"Session: {session}"] if session else [])

    def _renew(self) -> None:
        self._expiry = time.monotonic() + self._timeout_s

    def _describe(self, request: Request) -> Answer:
        station = self._station
        if request.target == station.origin + station.stream_path:
            base = [] if self._script.has(Habit.ABSOLUTE_CONTROL) else [f"Content-Base: {self._base}"]
            return Answer(headers=["Content-Type: application/sdp", *base],
                          body=sdp.describe(self._script, station.clip, self._base))
        if request.target == station.origin + self._script.path:
            return Answer("302 Moved Temporarily", [f"Location: {station.origin}{station.stream_path}"])
        return Answer("404 Not Found")

    def _set_up(self, request: Request) -> Answer:
        track = request.target.removeprefix(self._base)
        if track != sdp.VIDEO_TRACK and not (track == sdp.AUDIO_TRACK and self._script.has(Habit.AUDIO_FIRST)):
            return Answer("404 Not Found")
        chosen = transport.choose(self._script, request.headers.get("transport", ""), self._connection, self._cleanup)
        if chosen is None:
            return Answer("461 Unsupported Transport")
        self._tracks[track] = chosen
        self._renew()
        return Answer(headers=[f"Session: {self._id};timeout={self._timeout_s}", f"Transport: {chosen.header}"])

    def _play(self, request: Request) -> Answer:
        if request.target not in (self._base, self._base.removesuffix("/"), self._base + sdp.VIDEO_TRACK):
            return Answer("404 Not Found")
        self._schedule = self._schedule or timing.Schedule(self._script)
        return Answer(headers=[f"Session: {self._id}", "Range: npt=now-"])

    def _send_frame(self) -> None:
        if audio := self._tracks.get(sdp.AUDIO_TRACK):
            audio.send(rtp.silence(self._script, self._count))
        if video := self._tracks.get(sdp.VIDEO_TRACK):
            if self._count % (5 * self._script.fps) == 0:
                video.send(self._video.sender_report(self._count), is_rtcp=True)
            handed_over = time.monotonic()
            for packet in self._video.packets(self._count):
                # Read before the write, which may not return until the client has run.
                handed_over = time.monotonic()
                video.send(packet)
            self._station.sent.append(handed_over)
        self._count += 1
