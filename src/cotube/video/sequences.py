"""Read numbered pictures that each decode alone: the files of a folder, or the pages of a TIFF."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from numpy.typing import NDArray

from cotube.errors import DamagedVideoError, VideoError
from cotube.video.chunks import spread
from cotube.video.frame import Frame
from cotube.video.images import is_deep, open_image, opened, samples_of
from cotube.video.levels import SAMPLED_FRAMES, Levels, measure

Load = Callable[[int], Frame]


def read_images(paths: Sequence[Path], numbers: Iterable[int], levels: Levels | None) -> Iterator[Frame]:
    """As `read_sequence`, for image files."""
    return read_sequence(lambda number: open_image(paths[number], levels), len(paths), numbers)


def read_sequence(load: Load, total: int, numbers: Iterable[int]) -> Iterator[Frame]:
    """Yield the frames with these ascending numbers, then raise if any were lost.

    The last readable image before a lost one stands in for it, or else the first readable one of all.
    """
    opening, first = first_readable(load, range(total))
    latest, searched = first, opening
    faults = []
    for number in numbers:
        try:
            latest = first if number == opening else load(number)
        except VideoError as error:
            faults.append(str(error))
            with suppress(VideoError):
                latest = first_readable(load, range(number - 1, searched, -1))[1]
            yield replace(latest, size=first.size, lost=True, packet=number)
        else:
            yield replace(latest, size=first.size, packet=number)
        searched = max(searched, number)
    if faults:
        others = f" {len(faults) - 1} more of the images cannot be read." if len(faults) > 1 else ""
        raise DamagedVideoError(faults[0] + others)


def first_readable(load: Load, numbers: Iterable[int]) -> tuple[int, Frame]:
    """Return the first of these images that can be read, and its number."""
    fault = ""
    for number in numbers:
        try:
            return number, load(number)
        except VideoError as error:
            fault = fault or str(error)
    raise VideoError(fault)


def image_levels(paths: Sequence[Path]) -> Levels | None:
    """Return the range of a folder's frames, if the first that opens is deep grey."""
    for path in paths if len(paths) > 1 else ():
        with suppress(VideoError), opened(path) as image:
            return measure(_samples(paths)) if is_deep(image) else None
    return None


def _samples(paths: Sequence[Path]) -> Iterator[NDArray]:
    for number in spread(len(paths), SAMPLED_FRAMES):
        with suppress(VideoError), opened(paths[number]) as image:
            yield from samples_of(image)
