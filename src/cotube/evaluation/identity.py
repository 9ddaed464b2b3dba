"""How well tracks keep to individuals: IDF1 (Ristani et al.), HOTA (Luiten et al.) and CLEAR's switches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cotube.evaluation.comparison import Comparison
from cotube.evaluation.matching import Pairs

HOTA_OVERLAPS = np.arange(0.05, 0.99, 0.05) - np.finfo(float).eps
"""HOTA is a mean over these thresholds of IoU."""
CONTINUITY = 1000
"""What it is worth, against an IoU, that a match of the last frame goes on."""


@dataclass(frozen=True)
class Identities:
    """What one video adds to the figures on identity."""

    true: int
    found: int
    right: int
    """Boxes that are right when each track stands for one individual."""
    switches: int
    matches: NDArray[np.float64]
    """(19,) HOTA's true positives at each threshold."""
    association: NDArray[np.float64]
    """(19,) the sum of their association scores."""


def identities(video: Comparison) -> Identities | None:
    """Match a video's tracks, if every true box names an individual of its own."""
    true = video.true
    if not true.named.all() or np.unique([true.frames, true.identities], axis=1).shape[1] < len(true):
        return None
    together, _ = _of_identities(video, video.pairs.hits(), 1.0).summed()
    right = round(together.values[together.best()].sum())
    return Identities(len(true), len(video.found), right, _switches(video), *_hota_sums(video))


def idf1(videos: Sequence[Identities]) -> float:
    """Return the identity F1 in 0..1."""
    return 2 * sum(video.right for video in videos) / sum(video.true + video.found for video in videos)


def hota(videos: Sequence[Identities]) -> float:
    """Return the geometric mean of the accuracies of detection and of association, in 0..1."""
    matches = np.sum([video.matches for video in videos], axis=0)
    association = np.sum([video.association for video in videos], axis=0)
    return float(np.sqrt(association / (sum(video.true + video.found for video in videos) - matches)).mean())


def _of_identities(video: Comparison, boxes: Pairs, values: NDArray[np.float64] | float) -> Pairs:
    true, found = video.true.identities[boxes.true], video.found.identities[boxes.found]
    return Pairs(true, found, np.broadcast_to(values, len(boxes)))


def _alignment(video: Comparison, boxes: Pairs, values: NDArray[np.float64] | float) -> NDArray[np.float64]:
    """Return, for each pair of boxes, the Jaccard index of their two tracks' frames."""
    shared, places = _of_identities(video, boxes, values).summed()
    lengths = (
        np.bincount(video.true.identities)[shared.true] + np.bincount(video.found.identities)[shared.found]
    )
    return (shared.values / (lengths - shared.values))[places]


def _hota_sums(video: Comparison) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    pairs = video.pairs
    rivals = sum(np.bincount(side, pairs.values)[side] for side in (pairs.true, pairs.found))
    alignment = _alignment(video, pairs, pairs.values / (rivals - pairs.values))
    pairs = pairs[replace(pairs, values=alignment * pairs.values).best()]
    kept = [pairs[pairs.values >= threshold] for threshold in HOTA_OVERLAPS]
    return np.array([len(own) for own in kept], float), np.array(
        [_alignment(video, own, 1.0).sum() for own in kept]
    )


def _switches(video: Comparison) -> int:
    """Count the times that an individual is matched to another track than the last time."""
    hits = video.pairs.hits()
    pairs, frames = (
        _of_identities(video, hits, hits.values),
        np.intersect1d(video.true.frames, video.found.frames),
    )
    latest = np.full(video.true.identities.max(initial=0) + 1, -1)
    previous, switches = latest.copy(), 0
    for start, stop in np.searchsorted(video.true.frames[hits.true], [frames, frames + 1]).T.tolist():
        own = pairs[start:stop]
        own = own[replace(own, values=own.values + CONTINUITY * (previous[own.true] == own.found)).best()]
        switches += int(((latest[own.true] >= 0) & (latest[own.true] != own.found)).sum())
        previous[:] = -1
        latest[own.true] = previous[own.true] = own.found
    return switches
