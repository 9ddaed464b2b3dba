"""Know footage again by its content, whatever it is called and wherever it lies."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cotube.errors import VideoError
from cotube.runtime.wording import listed
from cotube.types import Source
from cotube.video.chunks import spread

# Signatures are stored with results and hints, so none of these may change.
BLOCK_BYTES = 8192
BLOCKS = 32
"""Of one file. A folder's sampled images share them."""
SAMPLED_IMAGES = 8


def signature(source: Source) -> str:
    """Return a digest of each file's size and of blocks from across the footage.

    It begins with the number of images in a frame folder, and with 0 for a single file.
    """
    files = source.images or (source.path,)
    sampled = spread(len(files), SAMPLED_IMAGES)
    digest = hashlib.sha256()
    for number, path in enumerate(files):
        try:
            size = path.stat().st_size
            digest.update(b"%d:" % size)
            if size and number in sampled:
                digest.update(_blocks(path, size, BLOCKS // len(sampled)))
        except OSError:
            digest.update(b"unreadable")
    return f"{0 if files == (source.path,) else len(files)}-{digest.hexdigest()[:32]}"


def has_signature(source: Source, stored: str) -> bool:
    """Whether this is the footage that was signed, or that frame folder with more images at its end."""
    return signature(as_signed(source, stored)) == stored


def as_signed(source: Source, stored: str) -> Source:
    """Return a source without the images that have been added at its end since it was signed."""
    count = stored.partition("-")[0]
    return replace(source, images=source.images[: int(count) or None]) if count.isdecimal() else source


def check_unchanged(signed: Sequence[tuple[Source, str]]) -> None:
    """Refuse sources that differ from their stored signatures. Earlier runs stored empty ones."""
    changed = [
        str(source.path)
        for source, stored in signed
        # The reader names the cause of a file that cannot be opened.
        if stored and not has_signature(source, stored) and os.access(source.path, os.R_OK)
    ]
    if changed:
        has, it = ("has", "it") if len(changed) == 1 else ("have", "them")
        raise VideoError(
            f"{listed(changed)} {has} changed since the run, so the boxes are those of other footage. "
            f"Put {it} back, or repeat `cotube run`."
        )


def _blocks(path: Path, size: int, count: int) -> bytes:
    with path.open("rb") as file:
        if size <= count * BLOCK_BYTES:
            return file.read()
        blocks = []
        for start in spread(size - BLOCK_BYTES + 1, count):
            file.seek(start)
            blocks.append(file.read(BLOCK_BYTES))
    return b"".join(blocks)
