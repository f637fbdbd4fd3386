"""A frame as RTP payloads: RFC 6184 for H.264, RFC 7798 for H.265, RFC 2435 for JPEG."""

import dataclasses
import struct

from . import jpeg, nal
from .clip import Frame
from .script import Habit, Script


@dataclasses.dataclass(frozen=True)
class Payload:
    data: bytes
    is_marked: bool = False
    has_previous_time: bool = False


def _fragments(syntax: nal.Syntax, unit: bytes, limit: int) -> list[bytes]:
    if len(unit) <= limit:
        return [unit]
    header, body = syntax.header_as(unit, syntax.fragment), unit[syntax.header_bytes:]
    step = limit - len(header) - 1
    return [header + bytes([(at == 0) << 7 | (at + step >= len(body)) << 6 | syntax.type_of(unit)]) + body[at:at + step]
            for at in range(0, len(body), step)]


def _aggregated(syntax: nal.Syntax, units: list[bytes], limit: int) -> list[bytes]:
    groups: list[list[bytes]] = []
    for unit in units:
        if groups and syntax.header_bytes + sum(2 + len(member) for member in [*groups[-1], unit]) <= limit:
            groups[-1].append(unit)
        else:
            groups.append([unit])
    return [group[0] if len(group) == 1 else
            syntax.header_as(max(group), syntax.aggregate) + b"".join(struct.pack(">H", len(u)) + u for u in group)
            for group in groups]


def _of_units(script: Script, syntax: nal.Syntax, units: list[bytes]) -> list[Payload]:
    if script.has(Habit.SETS_ONLY_IN_SDP):
        units = [unit for unit in units if not syntax.is_parameter_set(unit)]
    if script.has(Habit.SETS_IN_FRAGMENT) and any(syntax.is_parameter_set(unit) for unit in units):
        units = [nal.START_CODE.join(u for u in units if syntax.is_parameter_set(u) or syntax.is_slice(u))]
    if script.has(Habit.AGGREGATES):
        units = _aggregated(syntax, units, script.payload_bytes)
    payloads: list[Payload] = []
    for unit in units:
        *first, last = _fragments(syntax, unit, script.payload_bytes)
        is_early = script.has(Habit.MARKED_SPS) and syntax.is_parameter_set(unit)
        is_marked = is_early or (script.has(Habit.MARKED_SLICES) and syntax.is_slice(unit))
        payloads += [Payload(data, has_previous_time=is_early) for data in first]
        payloads.append(Payload(last, is_marked, has_previous_time=is_early))
    return payloads


def _of_jpeg(picture: bytes, limit: int) -> list[Payload]:
    type_420, tables_in_band, table_bytes = 1, 255, 65
    segments, data = jpeg.split(picture)
    height, width, luma_table, chroma_table = struct.unpack_from(">xHH3xB2xB", dict(segments)[jpeg.FRAME])
    listed = b"".join(contents for marker, contents in segments if marker == jpeg.QUANTIZATION)
    tables = {listed[at]: listed[at + 1:at + table_bytes] for at in range(0, len(listed), table_bytes)}
    both = tables[luma_table] + tables[chroma_table]
    payloads, at = [], 0
    while at < len(data):
        header = struct.pack(">IBBBB", at, type_420, tables_in_band, width // 8, height // 8)
        if at == 0:
            header += struct.pack(">xxH", len(both)) + both
        step = max(1, limit - len(header))
        payloads.append(Payload(header + data[at:at + step]))
        at += step
    return payloads


def payloads_of(script: Script, codec: str, frame: Frame) -> list[Payload]:
    if codec == "mjpeg":
        payloads = _of_jpeg(frame.units[0], script.payload_bytes)
    else:
        payloads = _of_units(script, nal.SYNTAX[codec], frame.units)
    payloads[-1] = Payload(payloads[-1].data, is_marked=not script.has(Habit.NO_MARKERS))
    return payloads
