"""The margins that a container hides: QuickTime's clean aperture (`clap`) and Matroska's PixelCrop.

FFmpeg reads both, but leaves the cropping to the program that calls it, and PyAV before 19 does not
pass them on.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import av

from cotube.types import Size
from cotube.video.endings import SEGMENT, vint
from cotube.video.items import Fields
from cotube.video.resampling import WHOLE, Region

Margins = tuple[int, int, int, int]
"""Stored pixels at the left, top, right and bottom."""
Span = tuple[int, int]
"""Where the content of a box or element begins and ends in the file."""
Children = Callable[[BinaryIO, Span], Iterator[tuple[bytes, Span]]]

VISUAL_ENTRY = 78
"""The bytes of a video sample entry before its own boxes."""
TRACKS, TRACK, VIDEO = b"\x16\x54\xae\x6b", b"\xae", b"\xe0"
PIXEL_SIZE = (b"\xb0", b"\xba")
PIXEL_CROP = (b"\x54\xcc", b"\x54\xbb", b"\x54\xdd", b"\x54\xaa")


def shown_part(path: Path, stream: av.VideoStream, size: Size) -> Region:
    """Return the part of decoded frames of this size that is shown, in fractions. A faulty tag is ignored."""
    reader = {"mov": _clean_aperture, "matroska": _pixel_crop}.get(stream.container.format.name.split(",")[0])
    if reader:
        with suppress(ValueError, ZeroDivisionError), path.open("rb") as file:
            for stated, (left, top, right, bottom) in reader(file, (0, path.stat().st_size), stream):
                width, height = size
                done = size == (stated[0] - left - right, stated[1] - top - bottom)  # By the codec.
                if not done and 0 <= left < width - right <= width and 0 <= top < height - bottom <= height:
                    return left / width, top / height, 1 - right / width, 1 - bottom / height
    return WHOLE


def aperture_margins(aperture: Fields, size: Size) -> Margins:
    """Read a `clap` box: a size, and the offset of its centre, as four fractions."""
    width, height, across, down = (
        Fraction(aperture.number(4, signed=True), max(aperture.number(4), 1)) for _ in range(4)
    )
    left, top = (size[0] - width) / 2 + across, (size[1] - height) / 2 + down
    return int(left), int(top), size[0] - int(left + width), size[1] - int(top + height)


def _clean_aperture(file: BinaryIO, whole: Span, stream: av.VideoStream) -> Iterator[tuple[Size, Margins]]:
    for track in _find(file, whole, _boxes, b"moov", b"trak"):
        header = Fields(b"".join(_content(file, span) for span in _find(file, track, _boxes, b"tkhd")))
        header.take(16 if header.version_and_flags()[0] else 8)
        if header.number(4) != stream.id:
            continue
        for start, end in _find(file, track, _boxes, b"mdia", b"minf", b"stbl", b"stsd"):
            for _, entry in islice(_boxes(file, (start + 8, end)), 1):
                fields = Fields(_content(file, entry)[24:])
                size = fields.number(2), fields.number(2)
                for span in _find(file, (entry[0] + VISUAL_ENTRY, entry[1]), _boxes, b"clap"):
                    yield size, aperture_margins(Fields(_content(file, span)), size)


def _pixel_crop(file: BinaryIO, whole: Span, stream: av.VideoStream) -> Iterator[tuple[Size, Margins]]:
    ordinal = sum(other.index < stream.index for other in stream.container.streams.video)
    for video in islice(_find(file, whole, _elements, SEGMENT, TRACKS, TRACK, VIDEO), ordinal, None):
        values = {kind: int.from_bytes(_content(file, span)) for kind, span in _elements(file, video)}
        width, height, left, top, right, bottom = (values.get(kind, 0) for kind in PIXEL_SIZE + PIXEL_CROP)
        yield (width, height), (left, top, right, bottom)
        return


def _find(file: BinaryIO, span: Span, children: Children, kind: bytes, *below: bytes) -> Iterator[Span]:
    for own, inner in children(file, span):
        if own == kind:
            yield from _find(file, inner, children, *below) if below else [inner]
            if kind == b"moov":  # Thousands of fragments may follow.
                return


def _content(file: BinaryIO, span: Span) -> bytes:
    """The first bytes, which hold all that is read here."""
    file.seek(span[0])
    return file.read(min(span[1] - span[0], 32))


def _boxes(file: BinaryIO, span: Span) -> Iterator[tuple[bytes, Span]]:
    start, end = span
    while start + 8 <= end:
        head = _content(file, (start, end))
        length, skip = int.from_bytes(head[:4]) or end - start, 8
        if length == 1:
            length, skip = int.from_bytes(head[8:16]), 16
        if length < skip:
            return
        yield head[4:8], (start + skip, min(start + length, end))
        start += length


def _elements(file: BinaryIO, span: Span) -> Iterator[tuple[bytes, Span]]:
    """An element of unknown length reaches to the end of its parent."""
    start, end = span
    while start < end and file.seek(start) == start and (kind := vint(file)):
        if not (coded := vint(file)):
            return
        unknown = (1 << 7 * len(coded)) - 1
        length, first = int.from_bytes(coded) & unknown, file.tell()
        start = end if length == unknown else min(first + length, end)
        yield kind, (min(first, start), start)
