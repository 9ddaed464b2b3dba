"""The outcome of either localizer for one video."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cotube.types import Floats, Integers, Mask

COLUMNS = ("frames", "boxes", "scores", "doubts")


@dataclass(frozen=True, eq=False)
class Track:
    """One instance within one shot."""

    label: str
    frames: Integers
    boxes: Floats
    scores: Floats
    doubts: Mask
    """For each frame, whether it may have passed to another individual there."""
    individual: str = ""
    """What hints call it."""
    hinted: bool = False
    """Whether a hint confirms it."""

    def __getitem__(self, rows: Mask) -> "Track":
        return replace(self, **{name: getattr(self, name)[rows] for name in COLUMNS})


@dataclass(frozen=True, eq=False)
class Tracks:
    tracks: list[Track]
    unboxed: Mask
    """For each frame, whether it shows an instance that has no box."""
    complete: Floats | None = None
    """For each frame, the chance that the tracks miss no instance."""


def stacked(tracks: Sequence[Track]) -> tuple[Floats, dict[int, Integers], Integers]:
    """Return all boxes end to end, the ascending rows of each frame, and the row after each track's last."""
    frames = np.concatenate([np.empty(0, np.int64), *(one.frames for one in tracks)])
    boxes = np.vstack([np.empty((0, 4), np.float32), *(one.boxes for one in tracks)])
    order = np.argsort(frames, kind="stable")
    numbers, starts = np.unique(frames[order], return_index=True)
    by_frame = dict(zip(numbers.tolist(), np.split(order, starts)[1:], strict=True))
    return boxes, by_frame, np.cumsum([len(one.frames) for one in tracks], dtype=np.int64)
