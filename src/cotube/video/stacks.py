"""Read image files that hold a video: a TIFF of several pages, and animated PNG, WebP and AVIF."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import PIL.Image
from numpy.typing import NDArray
from PIL.TiffImagePlugin import TiffImageFile

from cotube.errors import DamagedVideoError, VideoError
from cotube.video.chunks import Chunk, even_chunks, spread
from cotube.video.frame import Frame
from cotube.video.images import FORMATS, explained, frame_of, is_deep, samples_of
from cotube.video.levels import SAMPLED_FRAMES, Levels, measure
from cotube.video.pages import frame_pages
from cotube.video.sequences import read_sequence

SUFFIXES = (".tif", ".tiff", ".btf", ".png", ".apng", ".webp", ".avif", ".avifs")
"""Camera raw files are TIFFs of several pages too, so the name counts."""
DEFAULT_MILLISECONDS = 100
"""For how long browsers show a frame that states no duration."""


class Stack(NamedTuple):
    pages: tuple[int, ...] | range
    """Pillow's number for each frame."""
    animated: bool
    """Whether frames have times, and are drawn on those before them."""
    complete: bool = True


def stack_in(path: Path) -> Stack | None:
    """Return where an image file's frames are, or None if it is not a video."""
    with suppress(OSError, VideoError):
        if path.suffix.lower() in SUFFIXES and path.is_file():
            status = path.stat()
            return _stack_in(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return None


@lru_cache(maxsize=32)
def _stack_in(path: Path, _version: object) -> Stack | None:
    """Each chunk of a long TIFF would otherwise go through all its pages again."""
    with path.open("rb") as file:
        head = file.read(64)
    still_webp = head[8:12] == b"WEBP" and head[12:16] != b"VP8X"
    if still_webp or (head[4:8] == b"ftyp" and b"avis" not in head):
        return None  # To open these, Pillow reads the whole file.
    with _open(path) as image, explained(path):
        if isinstance(image, TiffImageFile):
            pages = frame_pages(image)
            several = max(len(pages.numbers), pages.promised) > 1
            return Stack(pages.numbers, False, pages.complete) if several else None
        if image.format not in ("PNG", "WEBP", "AVIF"):
            return None
        # A PNG's first picture may be only for viewers that cannot animate it.
        frames = range(bool(image.info.get("default_image")), getattr(image, "n_frames", 1))
        return Stack(frames, True) if len(frames) > 1 else None


def split_stack(path: Path, stack: Stack, length: int) -> list[Chunk]:
    """An animation decodes only from its beginning, and so is one chunk."""
    chunks = [Chunk(len(stack.pages))] if stack.animated else even_chunks(len(stack.pages), length)
    levels = _levels(path, stack)
    return [chunk.with_levels(levels) for chunk in chunks]


def read_stack(
    path: Path, stack: Stack, chunk: Chunk, wanted: Callable[[int], bool] | None
) -> Iterator[Frame]:
    """Yield a chunk's frames, then raise if any were lost."""
    levels = chunk.levels or _levels(path, stack)
    with _open(path) as image:
        if stack.animated:
            yield from _animation(path, image, stack, levels)
            return

        def load(number: int) -> Frame:
            with explained(path, image):
                image.seek(stack.pages[number])
                return frame_of(image, path, levels, stack.pages[number])

        numbers = chunk.numbers(len(stack.pages))
        yield from read_sequence(load, len(stack.pages), filter(wanted, numbers) if wanted else numbers)
    if chunk.stop is None and not stack.complete:
        raise DamagedVideoError(
            f"{path} lacks some of its pages: it is cut off, or ImageJ wrote it with over 4 GB. "
            "Copy it again, or save it as an image sequence."
        )


def _animation(path: Path, image: PIL.Image.Image, stack: Stack, levels: Levels | None) -> Iterator[Frame]:
    milliseconds = 0.0
    for number, page in enumerate(stack.pages):
        try:
            with explained(path, image):
                image.seek(page)
                frame = frame_of(image, None, levels)
        except VideoError as error:
            raise (DamagedVideoError if number else VideoError)(str(error)) from error
        yield replace(frame, time=milliseconds / 1000, packet=number)
        milliseconds += image.info.get("duration") or DEFAULT_MILLISECONDS


def _levels(path: Path, stack: Stack) -> Levels | None:
    def samples(image: PIL.Image.Image) -> Iterator[NDArray]:
        for number in spread(len(stack.pages), SAMPLED_FRAMES):
            found = []
            with suppress(VideoError), explained(path, image):
                image.seek(stack.pages[number])
                found = samples_of(image)
            yield from found

    with _open(path) as image:
        with suppress(VideoError), explained(path, image):
            image.seek(0 if stack.animated else stack.pages[0])
        return measure(samples(image)) if is_deep(image) else None


def _open(path: Path) -> PIL.Image.Image:
    with explained(path):
        return PIL.Image.open(path, formats=FORMATS)
