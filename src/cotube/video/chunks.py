"""Divide a source into runs of frames that can be decoded independently."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from cotube.types import ASSUMED_RATE
from cotube.video.levels import Levels


class Entry(NamedTuple):
    """A keyframe's packet, at which decoding can begin."""

    packet: int
    """How many of the stream's packets come before it."""
    position: int | None
    """Its offset in the file."""
    checksum: int
    stamp: int | None
    """Its time as stored, in the stream's time base."""
    shift: int
    """What is added to stored times here, to bridge the clock resets before it."""


@dataclass(frozen=True)
class Chunk:
    """Consecutive frames of one source."""

    estimate: int
    """About how many frames it has. Only decoding tells exactly."""
    start: Entry | int | None = None
    """Its first keyframe, or the index of its first image. None at the beginning of the source."""
    stop: int | None = None
    """The index of the packet or image at which the next chunk begins. None at the end of the source."""
    seconds: float = field(default=0.0, compare=False)
    """From the source's first frame to its own."""
    black: float = 0.0
    white: float = 0.0
    """Of the whole source, if that is deep grey. Two numbers, so that a chunk comes back from JSON."""

    @property
    def levels(self) -> Levels | None:
        """The range of deep grey, if it has been measured."""
        return Levels(self.black, self.white) if self.white > self.black else None

    def with_levels(self, levels: Levels | None) -> "Chunk":
        """Return the same, knowing its source's range."""
        return replace(self, black=levels.black, white=levels.white) if levels else self

    @property
    def first(self) -> bool:
        """Whether it begins the source."""
        return self.start is None

    def numbers(self, total: int) -> range:
        """Return its indexes in a sequence of `total` images."""
        return range(self.start if isinstance(self.start, int) else 0, self.stop or total)


def even_cuts(total: int, length: int) -> list[int]:
    """Return where to cut `total` frames into equal chunks of about `length`; nowhere up to 1.5 x length."""
    count = max((2 * total + length - 1) // (2 * length), 1)
    return [total * index // count for index in range(1, count)]


def even_chunks(total: int, length: int) -> list[Chunk]:
    """Divide `total` images that each decode alone."""
    return [
        Chunk(stop - start, start or None, stop if stop < total else None, start / ASSUMED_RATE)
        for start, stop in pairwise([0, *even_cuts(total, length), total])
    ]


def spread(total: int, count: int) -> list[int]:
    """Return up to `count` evenly spaced indexes below `total`, with the first and the last."""
    return sorted({(total - 1) * index // (count - 1) for index in range(count)}) if total else []
