"""Tell from a file's own structure whether it was cut off."""

import os
import struct
from pathlib import Path
from typing import BinaryIO

TRANSPORT_PACKETS = ((0, 188), (4, 192))
"""The offset of the sync byte, `G`, and the packet length, in TS and in M2TS."""
SEGMENT = b"\x18\x53\x80\x67"
"""The Matroska element that holds all the others."""


def is_cut_short(path: Path) -> bool:
    """Whether a file ends before the length that it declares, or inside a packet."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(1024)
        file.seek(0)
        if head.startswith(b"\x1a\x45\xdf\xa3"):
            return _matroska_overruns(file, size)
        if head.startswith(b"OggS"):
            return _ogg_is_broken(file, size)
        if head.startswith(b"GIF8"):
            return b"\0;" not in tail_of(path)
        for start, length in TRANSPORT_PACKETS:
            if head[start::length][:4] == b"GGGG":
                return size % length > 0 or not any(tail_of(path))
        media = (b"mdat", b"moof", b"RIFF")
        return any(kind in media and end > size for kind, end in chunk_ends(file).items())


def tail_of(path: Path) -> bytes:
    """Return a file's last few hundred bytes."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 256, 0))
        return file.read()


def chunk_ends(file: BinaryIO) -> dict[bytes, int]:
    """Where the last top-level MP4 box or RIFF chunk of each kind says that it ends."""
    ends: dict[bytes, int] = {}
    start = 0
    while start < 2**62 and file.seek(start) == start and len(head := file.read(16)) >= 8:
        length, kind = struct.unpack_from(">I4s", head)
        if head.startswith(b"RIFF"):
            kind, length = b"RIFF", int.from_bytes(head[4:8], "little")
            length = 0 if length == 0xFFFFFFFF else length + 8  # All ones: written as a stream.
        elif length == 1:
            length = int.from_bytes(head[8:], "big")
        if length < 8 or not kind.isascii():
            break
        ends[kind] = start = start + length
        if start >= os.fstat(file.fileno()).st_size:
            break
    return ends


def _matroska_overruns(file: BinaryIO, size: int) -> bool:
    """Whether an element ends after the file. One of unknown length, as a live recording has, is entered."""
    while kind := vint(file):
        if not (coded := vint(file)):
            return file.tell() >= size
        unknown = (1 << 7 * len(coded)) - 1
        if (length := int.from_bytes(coded) & unknown) != unknown:
            if file.tell() + length > size:
                return True
            if kind == SEGMENT:
                break
            file.seek(length, os.SEEK_CUR)
    return False


def vint(file: BinaryIO) -> bytes:
    """Read a Matroska number, whose leading zeros give its width. Empty if there is none."""
    first = file.read(1)
    return first + file.read(8 - first[0].bit_length()) if any(first) else b""


def _ogg_is_broken(file: BinaryIO, size: int) -> bool:
    """Whether the chain of pages breaks off before one that ends a stream."""
    ended = False
    while len(head := file.read(27)) == 27 and head.startswith(b"OggS"):
        ended = file.seek(sum(file.read(head[26])), os.SEEK_CUR) <= size and bool(head[5] & 4)
    return not ended and (bool(head) or file.tell() > size)
