"""A video as phase one found it: numbered frames, shots and segments."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from cotube.boxes import clipped, extent
from cotube.jobs.rereading import Reel
from cotube.method.discovery.keyframes import frame_rate
from cotube.method.discovery.recordings import Ends
from cotube.types import Floats, Hint, Result, Scope, Size, Source, Stretch
from cotube.video import Chunk


@dataclass(frozen=True)
class Place:
    """Where a segment lies in its video."""

    key: str
    chunk: Chunk
    offset: int
    """Frames of the chunk before it."""
    start: int
    stop: int
    shot: int
    region: Floats = field(compare=False)
    """The part of the frame that holds the picture."""


@dataclass(eq=False)
class Outline:
    """One that could not be read has no places."""

    source: Source
    identity: str = ""
    """A digest of its content. Each further copy has another."""
    is_copy: bool = False
    """Whether an earlier video of its label has the same content."""
    size: Size = (0, 0)
    places: list[Place] = field(default_factory=list)
    times: np.ndarray = field(default_factory=lambda: np.empty(0))
    """Of each frame up to the last that was decoded, as are the next two."""
    lost: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    changed: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    scope: Scope = field(default_factory=Scope)
    unread: int = 0
    """The frames after those, as the container counts them."""
    error: str | None = None
    reels: dict[Chunk, Reel] = field(default_factory=dict)
    ends: Ends | None = None
    recording: str = ""
    """The first of its copies and chapters, if it has any."""
    camera: str = ""
    """The same, of all videos with the same view."""

    @property
    def shots(self) -> tuple[Stretch, ...]:
        shots = (list(own) for _, own in groupby(self.places, lambda place: place.shot))
        return tuple((own[0].start, own[-1].stop) for own in shots)

    @property
    def is_photo(self) -> bool:
        return len(self.times) == 1

    @property
    def frame_count(self) -> int:
        return len(self.times) + self.unread

    @property
    def rate(self) -> float:
        return frame_rate(self.times)

    def place_of(self, frame: int) -> Place | None:
        """Return the segment of a frame, if that was analysed."""
        index = bisect_right(self.places, frame, key=lambda place: place.stop)
        return self.places[index] if index < len(self.places) and self.places[index].start <= frame else None

    def hints(self, hints: Result) -> Mapping[int, Hint]:
        """Return the hints on the frames that were analysed, cut to the picture."""
        own = {}
        for frame, hint in hints.hints_by_frame(self.source.name).items():
            if (place := self.place_of(frame)) and not self.lost[frame]:
                shown = extent(boxes := clipped(hint.boxes, place.region)).min(axis=1) >= 1
                if shown.any() or not len(boxes):
                    own[frame] = replace(hint, boxes=boxes)[shown]
        return own


def by_content(outlines: Iterable[Outline]) -> list[Outline]:
    """Order videos so that renaming one changes nothing that is learnt from them."""
    return sorted(outlines, key=lambda outline: outline.identity)
