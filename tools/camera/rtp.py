"""One client's RTP and RTCP packets (RFC 3550), as the network delivers them."""

import struct
import time

from . import timing
from .clip import Clip
from .payloads import Payload
from .script import Habit, Script

VERSION = 0x80
PCMU_HZ = 8000
NTP_EPOCH_S = 2208988800


def payload_type(codec: str) -> int:
    return 26 if codec == "mjpeg" else 97


def silence(script: Script, count: int) -> bytes:
    """One frame's time of PCMU audio."""
    samples = PCMU_HZ // script.fps
    return struct.pack(">BBHII", VERSION, 0, count % 2**16, count * samples % 2**32, 0xA0D10) + b"\xff" * samples


class VideoStream:
    def __init__(self, script: Script, clip: Clip, payloads: list[list[Payload]]) -> None:
        self._script = script
        self._clip = clip
        self._payloads = payloads
        self._packets = 0
        self._bytes = 0
        self._held: list[bytes] = []

    def packets(self, count: int) -> list[bytes]:
        """What is delivered when the frame so many after the first is sent. Each frame is asked for once, in order."""
        script = self._script
        index = script.first_frame + count
        shown = self._clip.looped(index).number - script.first_frame
        stamp, previous_stamp = timing.timestamp(script, shown), timing.timestamp(script, shown - 1)
        payloads = self._payloads[index % len(self._payloads)]
        lost = len(payloads) // 2 if script.has(Habit.LOSES) and timing.is_struck(script, count) else None
        delivered = []
        for place, payload in enumerate(payloads):
            packet = self._packet(count, previous_stamp if payload.has_previous_time else stamp, payload)
            if place != lost:
                delivered += self._delivered(packet)
        return delivered

    def sender_report(self, count: int) -> bytes:
        """With the source description that must go with it."""
        report_type, description_type, cname = 200, 202, 1
        ssrc, _ = self._source(count)
        now = int((time.time() + NTP_EPOCH_S) * 2**32) % 2**64
        return (struct.pack(">BBHIQIII", VERSION, report_type, 6, ssrc, now, timing.timestamp(self._script, count),
                            self._packets % 2**32, self._bytes % 2**32)
                + struct.pack(">BBHIBB6s", VERSION | 1, description_type, 3, ssrc, cname, 3, b"cam"))

    def _source(self, count: int) -> tuple[int, int]:
        """The SSRC, and where its sequence numbers start: just before they wrap."""
        if self._script.has(Habit.SSRC_CHANGE) and timing.has_changed(self._script, count):
            return 0x0BADCAFE, 40000
        return 0x5EED0001, 2**16 - 40

    def _packet(self, count: int, stamp: int, payload: Payload) -> bytes:
        flags, before, after = VERSION, b"", b""
        if self._script.has(Habit.RTP_CSRC):
            flags |= 2
            before += struct.pack(">II", 1, 2)
        if self._script.has(Habit.RTP_EXTENSION):
            flags |= 0x10
            before += struct.pack(">HH12x", 0xABAC, 3)  # ONVIF's.
        if self._script.has(Habit.RTP_PADDING):
            flags |= 0x20
            padding = 4 - len(payload.data) % 4
            after = bytes([padding]) * padding
        ssrc, first_sequence = self._source(count)
        header = struct.pack(">BBHII", flags, payload.is_marked << 7 | payload_type(self._clip.codec),
                             (first_sequence + self._packets) % 2**16, stamp, ssrc)
        self._packets += 1
        self._bytes += len(payload.data)
        return header + before + payload.data + after

    def _delivered(self, packet: bytes) -> list[bytes]:
        if self._script.has(Habit.REORDERS) and self._packets % 7 == 0:
            self._held.append(packet)
            return []
        copies = 2 if self._script.has(Habit.DUPLICATES) and self._packets % 5 == 0 else 1
        delivered, self._held = [packet] * copies + self._held, []
        return delivered
