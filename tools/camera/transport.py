"""Where a track's packets go: into the RTSP connection, or to the client's UDP ports."""

import contextlib
import re
import socket
import struct
from typing import Protocol

from .connection import Connection
from .script import Habit, Script

LOOPBACK = "127.0.0.1"


class Transport(Protocol):
    header: str

    def send(self, packet: bytes, is_rtcp: bool = False) -> None: ...


class Interleaved:
    def __init__(self, connection: Connection, channel: int) -> None:
        self._connection = connection
        self._channel = channel
        self.header = f"RTP/AVP/TCP;unicast;interleaved={channel}-{channel + 1}"

    def send(self, packet: bytes, is_rtcp: bool = False) -> None:
        self._connection.send(struct.pack(">cBH", b"$", self._channel + is_rtcp, len(packet)) + packet)


class Datagrams:
    def __init__(self, client_ports: tuple[int, int], cleanup: contextlib.ExitStack) -> None:
        self._client_ports = client_ports
        self._sockets = [cleanup.enter_context(member) for member in _neighbouring_sockets()]
        port = self._sockets[0].getsockname()[1]
        self.header = f"RTP/AVP;unicast;client_port={client_ports[0]}-{client_ports[1]};server_port={port}-{port + 1}"

    def send(self, packet: bytes, is_rtcp: bool = False) -> None:
        self._sockets[is_rtcp].sendto(packet, (LOOPBACK, self._client_ports[is_rtcp]))


def _neighbouring_sockets() -> tuple[socket.socket, socket.socket]:
    """RTP has an even port, and RTCP the next."""
    while True:
        rtp, rtcp = socket.socket(type=socket.SOCK_DGRAM), socket.socket(type=socket.SOCK_DGRAM)
        rtp.bind((LOOPBACK, 0))
        port = rtp.getsockname()[1]
        if port % 2 == 0:
            with contextlib.suppress(OSError):
                rtcp.bind((LOOPBACK, port + 1))
                return rtp, rtcp
        rtp.close()
        rtcp.close()


def choose(script: Script, offers: str, connection: Connection, cleanup: contextlib.ExitStack) -> Transport | None:
    """The first in a Transport header that the camera can do."""
    for offer in offers.split(","):
        if "/TCP" in offer and not script.has(Habit.UDP_ONLY):
            asked = re.search(r"interleaved=(\d+)", offer)
            channel = int(asked[1]) if asked else 0
            return Interleaved(connection, channel + 6 if script.has(Habit.OWN_CHANNELS) else channel)
        if "/TCP" not in offer and (ports := re.search(r"client_port=(\d+)-(\d+)", offer)):
            return Datagrams((int(ports[1]), int(ports[2])), cleanup)
    return None
