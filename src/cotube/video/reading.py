"""One way to read video files and sequences of images."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import pairwise

from cotube.errors import DamagedVideoError
from cotube.types import ASSUMED_RATE, Source
from cotube.video.chunks import Chunk, even_cuts
from cotube.video.excerpts import Excerpt
from cotube.video.files import read_file, split_file
from cotube.video.frame import Frame
from cotube.video.images import read_images


def split(source: Source, length: int) -> list[Chunk]:
    """Divide a source into chunks of about `length` frames, which together give exactly its frames.

    Raises:
        VideoError: The file cannot be opened.
    """
    if not source.images:
        return split_file(source.path, length)
    total = len(source.images)
    edges = [0, *even_cuts(total, length), total]
    return [
        Chunk(stop - start, start or None, stop if stop < total else None, start / ASSUMED_RATE)
        for start, stop in pairwise(edges)
    ]


def read(
    source: Source,
    chunk: Chunk | None = None,
    *,
    threads: int = 1,
    wanted: Callable[[int], bool] | None = None,
) -> Generator[Frame, None, None]:
    """Yield the frames that a player shows, in order.

    Args:
        chunk: One of the chunks that `split` gave for this source. By default, all of it.
        threads: How many threads decode a video file; 0 for one on each core.
        wanted: Takes a `Frame.packet`. Frames that it refuses are left out, where that saves time.

    Raises:
        VideoError: The source has no frame that can be read.
        DamagedVideoError: After the last frame, if some were lost. Later chunks can still be read.
    """
    chunk = chunk or Chunk(0)
    if source.images:
        total = len(source.images)
        numbers = range(source.borrowed, total) if isinstance(source, Excerpt) else chunk.numbers(total)
        yield from read_images(source.images, filter(wanted, numbers) if wanted else numbers)
    else:
        yield from read_file(source.path, chunk, threads, wanted)


def read_numbered(source: Source, numbers: Iterable[int], *, threads: int = 1) -> Iterator[tuple[int, Frame]]:
    """Yield the chosen frames that exist, ascending, each with its number. Damage is not an error here."""
    wanted = {int(number) for number in numbers if number >= 0}
    if not wanted:
        return
    with suppress(DamagedVideoError):
        if source.images:
            present = sorted(number for number in wanted if number < len(source.images))
            yield from zip(present, read_images(source.images, present), strict=True)
            return
        # A frame's number is known only by decoding all those before it.
        with closing(read(source, threads=threads)) as frames:
            for number, frame in zip(range(max(wanted) + 1), frames, strict=False):
                if number in wanted:
                    yield number, frame
