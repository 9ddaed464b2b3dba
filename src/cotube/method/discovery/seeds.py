"""Choose, among the proposals on a label's keyframes, those that its model is taught with.

A large, salient object is boxed best by its own cues. Small ones, and those of a fixed camera, are boxed
best by the segmenter's masks: the ones that look like objects, and like those of the other keyframes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cotube.arrays import unit
from cotube.boxes import area, enclosing, inside, iou, size, suppressed
from cotube.method.cues.change import MOVING
from cotube.method.detector.samples import Sample
from cotube.method.discovery.objectness import Objectness, fitted
from cotube.method.discovery.pooling import Proposed
from cotube.method.discovery.proposals import Proposals
from cotube.types import Floats, Image, Mask

OVERLAP, NESTING = 0.3, 0.6
LIKENESS = 1
"""The power with which a match in the other frames counts."""
PEERS = 2
"""The best proposals of a frame, which those of other frames are compared with."""
ACTIVE, STILL = 0.4, 0.1
"""The change from which a fixed camera's proposal has its full say, and the share that a still one has."""
TWINS, GROUP = 0.5, 0.35
"""The cosine between two objects of one kind, and the share of its worth that a mask around both keeps."""
SEED, DOUBTFUL = 0.3, 0.15
"""Shares of a video's usual best worth: from which a mask is a seed, and from which it is no background."""
LEAST_OBJECTNESS = 0.15
SPECK = 0.2
"""The share of the label's usual size below which a mask may be a part, and needs twice that objectness."""
MOSTLY = 0.7
"""Where this share of a label's cameras move, a fixed one's clear object is taken as theirs are."""
STRIKING = 0.55
"""The prominence from which something still is the object, where nothing moves in most of the videos."""
BETTER = 0.15
"""The lead in objectness by which a mask displaces a salient object that is not clear."""


@dataclass(frozen=True, eq=False)
class Seeds:
    """One video's keyframes, with their seed boxes."""

    samples: list[Sample]
    salient: bool = False
    """Whether they are on its salient object."""
    clear: bool = False
    """Whether that object is clear."""


def seeds(videos: Sequence[Sequence[Proposed]], objectness: Objectness | None = None) -> list[Seeds]:
    """Return the seeds of each of a label's videos."""
    judge = objectness or fitted()
    chances = {one.proposals: judge(one.proposals) for own in videos for one in own if one.proposals}
    worths = _worths(chances)
    usual = np.median([worth.max() for worth in worths.values()] or 0)
    speck = SPECK * np.median([size(one.boxes[worth.argmax()]) for one, worth in worths.items()] or 0)
    found = []
    for frames, (salient, clear) in zip(videos, _salient_routes(videos, chances), strict=True):
        if salient:
            found.append(
                Seeds(_steady([Sample(one.jpeg, one.salient, one.faint) for one in frames]), True, clear)
            )
            continue
        peak = max(
            np.median([worths[one.proposals].max() for one in frames if one.proposals] or 0), usual / 2
        )
        samples = []
        for frame in frames:
            if one := frame.proposals:
                distractor = (one["salience inside"] > 0.5) & (one["common inside"] < 0.05) & clear
                eligible = ~distractor & (chances[one] >= LEAST_OBJECTNESS * (1 + (size(one.boxes) < speck)))
                samples.append(_best_masks(frame.jpeg, one.boxes, worths[one] * eligible / np.float32(peak)))
            else:
                samples.append(Sample(frame.jpeg, frame.salient, partial=True))
        found.append(Seeds(samples))
    return found


def _salient_routes(
    videos: Sequence[Sequence[Proposed]], chances: dict[Proposals, Floats]
) -> Iterator[tuple[bool, bool]]:
    """Tell of each video whether its seeds are on its salient object, and whether that is clear."""
    moving = [_mean([one.steadiness for one in frames]) <= MOVING for frames in videos]
    quiet = (
        _mean([len(frames) == 1 and not moves for frames, moves in zip(videos, moving, strict=True)]) > 0.5
    )
    for frames, moves in zip(videos, moving, strict=True):
        clear = _mean([one.clear for one in frames if len(one.salient)]) >= 0.5
        resting = quiet and _mean([one.prominence for one in frames]) > STRIKING
        followed = (moves or _mean(moving) > MOSTLY) if clear else moves and _holds_its_own(frames, chances)
        yield resting or followed, clear


def _mean(values: Sequence[float]) -> float:
    return float(np.mean(values or 0))


def _worths(chances: dict[Proposals, Floats]) -> dict[Proposals, Floats]:
    """Weigh each proposal by how well it matches the likely objects of the other frames.

    What a fixed camera shows unchanged has little say.
    """
    if not chances:
        return {}
    centre = np.mean([one.embeddings.mean(axis=0, dtype=np.float32) for one in chances], axis=0)
    looks = {one: unit(one.embeddings - centre) for one in chances}
    own = {
        one: chance * np.where(_groups(one, chance, looks[one]), GROUP, 1) for one, chance in chances.items()
    }
    says = {one: worth * _activity(one) for one, worth in own.items()}
    best = {one: suppressed(one.boxes, say, OVERLAP, NESTING)[:PEERS] for one, say in says.items()}
    peers = np.concatenate([looks[one][rows] for one, rows in best.items()])
    say = np.concatenate([says[one][rows] for one, rows in best.items()])
    peers *= say[:, None] / say.max()
    starts, worths = np.cumsum([0, *map(len, best.values())])[:-1], {}
    for index, one in enumerate(own):
        matches = np.maximum.reduceat(looks[one] @ peers.T, starts, axis=1).clip(0)
        worths[one] = (
            own[one] * ((np.delete(matches, index, axis=1).sum(axis=1) + 0.1) / len(own)) ** LIKENESS
        )
    return worths


def _activity(proposals: Proposals) -> Floats:
    change = np.maximum(proposals["change inside"], proposals["aligned change inside"])
    return np.where(proposals["steadiness"] > MOVING, np.clip(change / ACTIVE, STILL, 1), 1)


def _groups(proposals: Proposals, chance: Floats, looks: Floats) -> Mask:
    """Tell which proposals hold two likely objects that look alike."""
    boxes = proposals.boxes
    within = inside(boxes, boxes[:, None])
    twins = (looks @ looks.T > TWINS) & (np.maximum(within, within.T) < 0.4)
    holds = (within > 0.8) & (area(boxes) > area(boxes)[:, None] / 8) & (chance > GROUP * chance[:, None])
    return np.any((holds.astype(np.float32) @ twins) * holds, axis=1)


def _steady(samples: list[Sample]) -> list[Sample]:
    """Doubt a keyframe that has more instances than those beside it, since its object may be in pieces."""
    counts = np.pad([len(one.boxes) for one in samples], 1, mode="reflect")
    beside = np.maximum(counts[:-2], counts[2:])
    return [
        Sample(one.jpeg, one.boxes[:0], enclosing(*one.boxes)[None]) if 0 < most < len(one.boxes) else one
        for one, most in zip(samples, beside, strict=True)
    ]


def _holds_its_own(frames: Sequence[Proposed], chances: dict[Proposals, Floats]) -> bool:
    """Tell whether the masks that fit the salient object look like objects, and about as much as any."""
    pairs = [
        (chances[one][iou(one.boxes, box) > 0.6].max(initial=0), chances[one].max())
        for frame in frames
        if (one := frame.proposals)
        for box in frame.salient[:1]
    ]
    own, best = np.mean(pairs or [(1, 1)], axis=0)
    return bool(own >= LEAST_OBJECTNESS and best - own < BETTER)


def _best_masks(jpeg: Image, boxes: Floats, worth: Floats) -> Sample:
    """Let each locally best mask take the mean of those that agree with it. Some instances may be missed.

    A mask around a better one is on a group, or takes in a shadow.
    """
    rows = suppressed(boxes, worth, OVERLAP, NESTING)
    rows = rows[worth[rows] >= DOUBTFUL]
    rows = rows[~np.tril(inside(boxes[rows], boxes[rows, None]) > NESTING, -1).any(axis=1)]
    weights = (iou(boxes[rows, None], boxes) > 0.55) * worth**4
    means, sure = weights @ boxes / weights.sum(axis=1, keepdims=True), worth[rows] >= SEED
    return Sample(jpeg, means[sure], means[~sure], partial=True)
