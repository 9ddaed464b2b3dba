"""Score a shot's tracks, and decide which get a row on each frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cotube.boxes import size, suppressed
from cotube.method.logistic import chances
from cotube.method.tracking.confidence import box_features, frame_features
from cotube.method.tracking.linking import Linked, link
from cotube.method.tracking.observations import Observations
from cotube.method.tracking.tracks import Track, stacked
from cotube.types import Floats, Hint, Integers

YIELDING = 0.75
"""The share of a frame's best score below which the main track gives way to the next."""
DUPLICATE = 0.6
"""The IoU from which two boxes are on one instance."""
UNLIKELY, OUTSHONE = 0.3, 0.5
"""A track is dropped if its mean score is below the first, and below the second share of the best track's."""


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """Which instances get a track."""

    all_instances: bool = True
    count: int | None = None
    """So many individuals are there throughout."""


@dataclass(frozen=True, eq=False)
class Search:
    """What one model saw in a shot."""

    label: str
    seen: Observations
    taught: bool


def track_shot(
    searches: Sequence[Search], hints: Mapping[int, Hint], region: Floats, rate: float, wanted: Wanted
) -> tuple[list[Track], Integers, Floats]:
    """Return what `select` does, and for each frame the chance that no instance is missing."""
    linked, complete = [], []
    for search in searches:
        own = link(search.seen, hints, search.label, rate, wanted.count)
        scores = (chances("box", one) for one in box_features(own, region, rate, search.taught))
        own = [replace(one, track=replace(one.track, scores=x)) for one, x in zip(own, scores, strict=True)]
        linked += (own := own if wanted.count else _likely(own))
        complete.append(
            chances("frame", frame_features([one.track for one in own], search.seen, rate, search.taught))
        )
    return *select(linked, wanted), np.prod(complete, axis=0)


def _likely(linked: Sequence[Linked]) -> list[Linked]:
    bar = min(UNLIKELY, OUTSHONE * max((one.track.scores.mean() for one in linked), default=0))
    return [one for one in linked if one.track.hinted or one.track.scores.mean() >= bar]


def select(linked: Sequence[Linked], wanted: Wanted) -> tuple[list[Track], Integers]:
    """Return the tracks, the most prominent first, and the frames on which an instance is left without a box.

    A track is prominent if a hint confirms it, and else by its size and score, summed over its frames.
    """
    ranked = sorted(
        linked, key=lambda one: (not one.track.hinted, -size(one.track.boxes) @ one.track.scores**2)
    )
    tracks = [one.track for one in ranked]
    if wanted.count or not tracks:
        return tracks, np.empty(0, np.int64)
    boxes, by_frame, ends = stacked(tracks)
    scores = np.concatenate([one.strength for one in ranked])
    hinted = np.repeat([one.track.hinted for one in ranked], [len(one.frames) for one in tracks])
    named = np.repeat([bool(one.individual) for one in tracks], [len(one.frames) for one in tracks])
    kept, unboxed = np.zeros(len(boxes), bool), []
    for frame, rows in by_frame.items():
        if len(rows) > 1:
            rows = np.union1d(
                rows[suppressed(boxes[rows], scores[rows], DUPLICATE, np.inf)], rows[named[rows]]
            )
        main = rows[np.argmax((scores[rows] >= YIELDING * scores[rows].max()) | hinted[rows])]
        kept[rows if wanted.all_instances else main] = True
        unboxed += [] if kept[rows].all() else [frame]
    parts = zip(tracks, np.split(kept, ends), strict=False)
    return [one[own] for one, own in parts if own.any()], np.array(unboxed, np.int64)
