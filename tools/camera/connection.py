"""A client's connection. RTSP and HTTP share the form of their requests and answers."""

import dataclasses
import math
import select
import socket
import ssl
import time
from collections.abc import Sequence

LONGEST_WAIT_S = 3600.0


@dataclasses.dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict[str, str]  # By their names in lower case.


@dataclasses.dataclass(frozen=True)
class Answer:
    status: str = "200 OK"
    headers: Sequence[str] = ()
    body: bytes = b""


class Connection:
    """Its methods raise OSError once the client has gone."""

    def __init__(self, client: socket.socket) -> None:
        self._client = client
        self._received = b""

    def send(self, data: bytes) -> None:
        self._client.sendall(data)

    def hang_up(self) -> None:
        self._client.shutdown(socket.SHUT_RDWR)

    def send_head(self, status_line: str, headers: Sequence[str]) -> None:
        self.send("".join(f"{line}\r\n" for line in [status_line, *headers, ""]).encode())

    def answer(self, protocol: str, answer: Answer, *more_headers: str) -> None:
        length = [f"Content-Length: {len(answer.body)}"] if answer.body or protocol.startswith("HTTP") else []
        self.send_head(f"{protocol} {answer.status}", [*more_headers, *answer.headers, *length])
        if answer.body:
            self.send(answer.body)

    def trickle(self, protocol: str) -> None:
        """Each byte comes well within any timeout for one read."""
        self.next_request(math.inf)
        self.send(f"{protocol} 200 OK\r\nServer: ".encode())
        while True:
            time.sleep(0.1)
            self.send(b"z")

    def next_request(self, deadline: float) -> Request | None:
        """None if it has not come by that time on the monotonic clock."""
        while (request := self._take_request()) is None:
            wait = min(max(0.0, deadline - time.monotonic()), LONGEST_WAIT_S)
            is_decrypted = isinstance(self._client, ssl.SSLSocket) and self._client.pending() > 0
            if not is_decrypted and not select.select([self._client], [], [], wait)[0]:
                return None
            if not (data := self._client.recv(65536)):
                raise ConnectionResetError("the client has gone")
            self._received += data
        return request

    def _take_request(self) -> Request | None:
        # A client's own RTCP is interleaved with its requests.
        while self._received.startswith(b"$"):
            end = 4 + int.from_bytes(self._received[2:4], "big")
            if len(self._received) < end:
                return None
            self._received = self._received[end:]
        head, is_whole, rest = self._received.partition(b"\r\n\r\n")
        if not is_whole:
            return None
        first, *lines = head.decode(errors="replace").split("\r\n")
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        body_bytes = int(headers.get("content-length", 0))
        if len(rest) < body_bytes:
            return None
        self._received = rest[body_bytes:]
        method, target, _ = first.split(" ")
        return Request(method, target, headers)
