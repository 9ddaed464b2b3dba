"""How well the boxes of each frame fit, whatever their tracks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cotube.evaluation.comparison import Comparison
from cotube.types import Floats, Mask

RECALLS = np.linspace(0, 1, 101)
"""Where COCO samples the curve of precision against recall."""


@dataclass(frozen=True)
class Detections:
    """What one video adds to precision, recall and AP."""

    true: int
    right: int
    """The most boxes that can be matched one to one."""
    scores: Floats
    hits: Mask
    """Whether each box gets a true one, when the boxes choose in order of score."""


def top_overlaps(video: Comparison) -> dict[int, float]:
    """Return the best IoU of each frame's highest-scored box, or of any box of a partial frame."""
    found, pairs = video.found, video.pairs
    # Later rows overwrite earlier ones: the highest score wins, and on a tie the highest track.
    order = np.argsort(found.scores, kind="stable")
    tops = dict(zip(found.frames[order].tolist(), order.tolist(), strict=True))
    counts = found.on(video.partial)
    counts[list(tops.values())] = True
    pairs = pairs[counts[pairs.found]]
    pairs = pairs[np.argsort(pairs.values)]
    overlaps = zip(found.frames[pairs.found].tolist(), pairs.values.tolist(), strict=True)
    return dict.fromkeys(video.true.frames.tolist(), 0.0) | dict(overlaps)


def detections(video: Comparison) -> Detections:
    """Match a video's boxes."""
    pairs, scores = video.pairs.hits(), video.found.scores
    pairs = pairs[np.lexsort((-pairs.true, -pairs.values, pairs.found, -scores[pairs.found]))]
    hits, taken = np.zeros(len(scores), bool), set()
    for true, found in zip(pairs.true.tolist(), pairs.found.tolist(), strict=True):
        if not hits[found] and true not in taken:
            hits[found] = True
            taken.add(true)
    return Detections(len(video.true), len(pairs.most()), scores, hits)


def average_precision(videos: Sequence[Detections]) -> float | None:
    """Return COCO's AP in 0..1, with no limit on the boxes of a frame."""
    if not (true := sum(video.true for video in videos)):
        return None
    order = np.argsort(-np.concatenate([video.scores for video in videos]), kind="stable")
    right = np.cumsum(np.concatenate([video.hits for video in videos])[order])
    precisions = np.append(right / np.arange(1, len(right) + 1), 0)
    envelope = np.maximum.accumulate(precisions[::-1])[::-1]
    return float(envelope[np.searchsorted(right / true, RECALLS)].mean())
