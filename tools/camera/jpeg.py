"""A JPEG's segments, and what cameras do to them."""

import struct

START_OF_IMAGE = b"\xff\xd8"
FRAME, HUFFMAN, SCAN, QUANTIZATION, EXIF = 0xC0, 0xC4, 0xDA, 0xDB, 0xE1

Segment = tuple[int, bytes]


def split(picture: bytes) -> tuple[list[Segment], bytes]:
    """Each marker with its contents, and then the coded data with the end marker."""
    segments: list[Segment] = []
    at = len(START_OF_IMAGE)
    while not segments or segments[-1][0] != SCAN:
        marker, length = struct.unpack_from(">xBH", picture, at)
        segments.append((marker, picture[at + 4:at + 2 + length]))
        at += 2 + length
    return segments, picture[at:]


def _joined(segments: list[Segment], data: bytes) -> bytes:
    headers = (struct.pack(">BBH", 0xFF, marker, len(contents) + 2) + contents for marker, contents in segments)
    return START_OF_IMAGE + b"".join(headers) + data


def without_huffman_tables(picture: bytes) -> bytes:
    segments, data = split(picture)
    return _joined([segment for segment in segments if segment[0] != HUFFMAN], data)


def with_thumbnail(picture: bytes, thumbnail: bytes) -> bytes:
    """The thumbnail's own start and end markers mislead a reader that only searches for those."""
    long_type, offset_tag, length_tag = 4, 0x201, 0x202
    # A TIFF header, an empty directory for the picture, and one for the thumbnail.
    tiff = b"MM" + struct.pack(">HIHI", 42, 8, 0, 14)
    tiff += struct.pack(">HHHIIHHIII", 2, offset_tag, long_type, 1, 44, length_tag, long_type, 1, len(thumbnail), 0)
    segments, data = split(picture)
    return _joined([(EXIF, b"Exif\0\0" + tiff + thumbnail), *segments], data)
