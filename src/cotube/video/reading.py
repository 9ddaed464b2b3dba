"""One way to read video files, sequences of images and image files of several frames."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress

from cotube.errors import DamagedVideoError
from cotube.types import Source
from cotube.video.chunks import Chunk, even_chunks
from cotube.video.excerpts import Excerpt
from cotube.video.files import read_file, split_file
from cotube.video.frame import Frame
from cotube.video.sequences import image_levels, read_images
from cotube.video.stacks import read_stack, split_stack, stack_in


def split(source: Source, length: int) -> list[Chunk]:
    """Divide a source into chunks of about `length` frames, which together give exactly its frames.

    Raises:
        VideoError: The file cannot be opened.
    """
    if source.images:
        levels = image_levels(source.images)
        return [chunk.with_levels(levels) for chunk in even_chunks(len(source.images), length)]
    stack = stack_in(source.path)
    return split_stack(source.path, stack, length) if stack else split_file(source.path, length)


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
        levels = chunk.levels or image_levels(source.images)
        yield from read_images(source.images, filter(wanted, numbers) if wanted else numbers, levels)
    elif stack := stack_in(source.path):
        yield from read_stack(source.path, stack, chunk, wanted)
    else:
        yield from read_file(source.path, chunk, threads, wanted)


def read_numbered(source: Source, numbers: Iterable[int], *, threads: int = 1) -> Iterator[tuple[int, Frame]]:
    """Yield the chosen frames that exist, ascending, each with its number. Damage is not an error here."""
    wanted = {int(number) for number in numbers if number >= 0}
    if not wanted:
        return
    with suppress(DamagedVideoError):
        if source.images or ((stack := stack_in(source.path)) and not stack.animated):
            yield from ((frame.packet, frame) for frame in read(source, wanted=wanted.__contains__))
            return
        # A frame's number is known only by decoding all those before it.
        with closing(read(source, threads=threads)) as frames:
            for number, frame in zip(range(max(wanted) + 1), frames, strict=False):
                if number in wanted:
                    yield number, frame
