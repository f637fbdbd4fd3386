"""What H.264 and H.265 units are, as far as a sender must know."""

import dataclasses
from collections.abc import Container

START_CODE = b"\0\0\0\1"


@dataclasses.dataclass(frozen=True)
class Syntax:
    header_bytes: int
    type_shift: int
    type_mask: int
    slices: Container[int]
    parameter_sets: tuple[int, ...]  # The PPS is last.
    suffixes: Container[int]  # These follow a frame's slices, and belong to it.
    aggregate: int  # RTP's own types: RFC 6184, RFC 7798.
    fragment: int

    def type_of(self, unit: bytes) -> int:
        return unit[0] >> self.type_shift & self.type_mask

    def is_slice(self, unit: bytes) -> bool:
        return self.type_of(unit) in self.slices

    def is_parameter_set(self, unit: bytes) -> bool:
        return self.type_of(unit) in self.parameter_sets

    def header_as(self, unit: bytes, new_type: int) -> bytes:
        first = unit[0] & ~(self.type_mask << self.type_shift) | new_type << self.type_shift
        return bytes([first]) + unit[1:self.header_bytes]


SYNTAX = {
    "h264": Syntax(header_bytes=1, type_shift=0, type_mask=31, slices=range(1, 6), parameter_sets=(7, 8),
                   suffixes=(10, 11, 12), aggregate=24, fragment=28),
    "h265": Syntax(header_bytes=2, type_shift=1, type_mask=63, slices=range(32), parameter_sets=(32, 33, 34),
                   suffixes=(36, 37, 38, 40), aggregate=48, fragment=49),
}


def access_units(syntax: Syntax, stream: bytes) -> list[list[bytes]]:
    """The units of an Annex B stream, frame by frame."""
    frames: list[list[bytes]] = [[]]
    has_slice = False
    for padded in stream.split(b"\0\0\1")[1:]:
        unit = padded.rstrip(b"\0")
        if syntax.is_slice(unit):
            # In both codecs, only a frame's first slice starts with a set bit.
            opens_frame = unit[syntax.header_bytes] >= 0x80
        else:
            opens_frame = syntax.type_of(unit) not in syntax.suffixes
        if has_slice and opens_frame:
            frames.append([])
            has_slice = False
        frames[-1].append(unit)
        has_slice = has_slice or syntax.is_slice(unit)
    return frames
