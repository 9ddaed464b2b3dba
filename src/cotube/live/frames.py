"""Frames by their number, without decoding a video from its start each time."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import lru_cache
from itertools import accumulate

from cotube.errors import DamagedVideoError, VideoError
from cotube.types import Source, Video
from cotube.video import Chunk, Frame, read, read_numbered, split

LEAST_CHUNK, MOST_CHUNKS = 12, 400
"""Splitting decodes one frame for each chunk, and a request half a chunk on average."""


def frames_between(source: Source, frame_count: int, start: int, stop: int) -> Iterator[Frame]:
    """Yield the frames from `start` up to `stop`, or those of them that can be read."""
    chunks = () if source.images else _chunks(source, frame_count)
    if not chunks:
        yield from (frame for _, frame in read_numbered(source, range(start, stop)))
        return
    firsts = [0, *accumulate(chunk.estimate for chunk in chunks)]
    for index in range(bisect_right(firsts, start) - 1, bisect_right(firsts, stop - 1)):
        with suppress(DamagedVideoError), closing(read(source, chunks[index], threads=0)) as frames:
            numbered = zip(range(firsts[index], stop), frames, strict=False)
            yield from (frame for number, frame in numbered if number >= start)


def frame_at(source: Source, video: Video, number: int) -> Frame:
    """Return one frame."""
    if 0 <= number < video.frame_count:
        for frame in list(frames_between(source, video.frame_count, number, number + 1)):
            return frame
    raise VideoError(f"Frame {number} of {video.name} cannot be read. Check that the file is as it was.")


@lru_cache(maxsize=64)
def _chunks(source: Source, frame_count: int) -> tuple[Chunk, ...]:
    """Return none if packets and frames differ in number, since only decoding can then count the frames."""
    chunks = split(source, max(LEAST_CHUNK, frame_count // MOST_CHUNKS))
    return tuple(chunks) if sum(chunk.estimate for chunk in chunks) == frame_count else ()
