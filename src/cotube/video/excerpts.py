"""Cut a long sequence of images down to those that one chunk needs, so that its job is small to send."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from cotube.errors import VideoError
from cotube.types import Source
from cotube.video.chunks import Chunk
from cotube.video.frame import Frame
from cotube.video.images import open_image
from cotube.video.sequences import first_readable


@dataclass(frozen=True)
class Excerpt(Source):
    """A source that is good for reading one chunk only."""

    borrowed: int = 0
    """How many anchors come before the chunk's own images."""


def find_anchors(source: Source, chunks: Sequence[Chunk]) -> Iterator[int]:
    """Yield the ascending numbers of the images that other chunks depend on.

    The first readable image sets the size, and the last one before a chunk stands in if that begins damaged.
    """
    if not source.images or len(chunks) == 1:
        return

    def load(number: int) -> Frame:
        return open_image(source.images[number])

    yield (opening := first_readable(load, range(len(source.images)))[0])
    for chunk in chunks[:-1]:
        numbers = [number for number in reversed(chunk.numbers(len(source.images))) if number > opening]
        with suppress(VideoError):
            yield first_readable(load, numbers)[0]


def excerpt(source: Source, chunk: Chunk, anchors: Sequence[int]) -> Source:
    """Return a source from which `read` gives the same frames for this chunk."""
    if not anchors:
        return source
    numbers = chunk.numbers(len(source.images))
    borrowed = (anchors[0], anchors[max(bisect_left(anchors, numbers.start) - 1, 0)])
    images = tuple(source.images[number] for number in (*borrowed, *numbers))
    return Excerpt(source.name, source.label, source.path, images, len(borrowed))
