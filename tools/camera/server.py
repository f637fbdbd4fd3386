"""A camera's listening socket, with a thread for each client."""

import contextlib
import itertools
import socket
import ssl
import threading
from collections.abc import Callable

from . import http, rtsp
from .clip import Clip
from .connection import Connection
from .script import Habit, Script
from .station import Station
from .transport import LOOPBACK


class Camera:
    """It listens on loopback from when it is made until its process ends."""

    def __init__(self, script: Script, clip: Clip, on_connection: Callable[[str], None] = lambda uri: None) -> None:
        self._tls: ssl.SSLContext | None = None
        if script.scheme.endswith("s"):
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._tls.load_cert_chain(script.certificate)
        self._on_connection = on_connection
        self._listener = socket.create_server((LOOPBACK, script.port))
        self._station = Station(script, clip, self._listener.getsockname()[1])
        self.uri = self._station.origin + script.path
        self.sent = self._station.sent
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        script = self._station.script
        for count in itertools.count():
            trickles = script.has(Habit.TRICKLE) or (script.has(Habit.TRICKLE_ONCE) and count == 0)
            with contextlib.suppress(ConnectionError):
                client, _ = self._listener.accept()
                self._on_connection(self.uri)
                threading.Thread(target=self._serve, args=(client, trickles), daemon=True).start()

    def _serve(self, client: socket.socket, trickles: bool) -> None:
        # A client may leave at any moment.
        with contextlib.suppress(OSError), client:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self._tls.wrap_socket(client, server_side=True) if self._tls else client as opened:
                connection = Connection(opened)
                if trickles:
                    connection.trickle(rtsp.PROTOCOL if self._station.is_rtsp else http.PROTOCOL)
                elif self._station.is_rtsp:
                    rtsp.Session(self._station, connection).run()
                else:
                    http.serve(self._station, connection)
