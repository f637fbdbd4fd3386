"""One client's HTTP requests (RFC 9112)."""

import contextlib
import math

from . import bodies
from .connection import Answer, Connection, Request
from .script import Habit
from .station import Station

PROTOCOL = "HTTP/1.1"
CHUNK_BYTES = 701
PAGE = b'<!DOCTYPE html>\n<html><head><title>Camera</title></head><body><img src="stream"></body></html>\n'


def _short_answer(station: Station, request: Request) -> Answer | None:
    """None if the request gets the stream."""
    script = station.script
    if refusal := station.guard.refusal(request):
        return refusal
    if request.target not in (station.stream_path, script.path):
        return Answer("404 Not Found")
    if request.target != station.stream_path:
        return Answer("302 Found", [f"Location: {station.stream_path}"])
    if script.has(Habit.WEB_PAGE):
        return Answer(headers=["Content-Type: text/html; charset=utf-8"], body=PAGE)
    if script.has(Habit.SNAPSHOTS):
        return Answer(headers=["Content-Type: image/jpeg"],
                      body=bodies.picture(script, station.clip, next(station.snapshots)))
    return None


def _as_chunks(piece: bytes) -> bytes:
    chunks = (piece[at:at + CHUNK_BYTES] for at in range(0, len(piece), CHUNK_BYTES))
    return b"".join(b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in chunks)


def _stream(station: Station, connection: Connection) -> None:
    is_chunked = station.script.has(Habit.CHUNKED)
    content_type, pieces = bodies.stream(station.script, station.clip)
    length = ["Content-Length: -1"] if station.script.has(Habit.NEGATIVE_LENGTH) else []
    connection.send_head(f"{PROTOCOL} 200 OK", [f"Content-Type: {content_type}", *length,
                                                "Transfer-Encoding: chunked" if is_chunked else "Connection: close"])
    with contextlib.closing(pieces):
        for piece in pieces:
            connection.send(_as_chunks(piece) if is_chunked else piece)


def serve(station: Station, connection: Connection) -> None:
    while request := connection.next_request(math.inf):
        if answer := _short_answer(station, request):
            connection.answer(PROTOCOL, answer)
        else:
            _stream(station, connection)
