"""Make hints fixed points among a shot's detections."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy

from cotube.boxes import iou, twice
from cotube.method.cues.change import MOVING
from cotube.method.tracking.observations import Observations, Observed
from cotube.types import Floats, Hint, Integers, Mask

SAME_INSTANCE = 0.2
"""The least IoU between a hinted box and the detection that it corrects."""
UNCHANGED, SAME_PLACE = 0.15, 0.6
"""The change below which a box shows only the background, and the IoU above which two are on one thing."""


@dataclass(frozen=True, eq=False)
class Anchored:
    """Observations in which every hinted box has a detection, with a score of 1."""

    seen: Observations
    given: Floats
    """(K, 4) each detection's hinted box, or NaN."""
    denied: Mask
    """(K,) whether a hint says that there is no such object."""
    names: np.ndarray
    """(K,) the individual that a hint says it is, or an empty text."""
    looked: Integers
    """The frames that the detector ran on. On other hinted frames, its boxes are only carried along."""

    @property
    def hinted(self) -> Mask:
        return ~np.isnan(self.given[:, 0])


def anchored(seen: Observations, hints: Mapping[int, Hint]) -> Anchored:
    """Pair the hinted boxes with the detections of their frames, and add those that the detector missed."""
    hints = {frame: hint for frame, hint in hints.items() if seen.frames[0] <= frame <= seen.frames[-1]}
    looked, parts = np.union1d(seen.frames, np.array(list(hints), int)), []
    for frame, hint in hints.items():
        found = _carried_to(frame, seen)
        overlaps = iou(hint.boxes[:, None], found.boxes)
        gains = overlaps * (overlaps > SAME_INSTANCE) * np.sqrt(found.scores)
        ours, theirs = scipy.optimize.linear_sum_assignment(gains, maximize=True)
        ours, theirs = (side[gains[ours, theirs] > 0] for side in (ours, theirs))
        missed = np.delete(np.arange(len(hint.boxes)), ours)
        added = Observed.bare(
            frame, hint.boxes[missed], np.ones(len(missed), np.float32), found.paths.shape[1]
        )
        rows, order = np.append(theirs, len(found.boxes) + np.arange(len(missed))), np.append(ours, missed)
        given, denied, names = _unhinted(found := Observed.joined([found, added]))
        denied[:] = not hint.partial
        given[rows], denied[rows], names[rows] = hint.boxes[order], False, np.array(hint.names, object)[order]
        found.scores[rows] = 1
        parts.append((found, given, denied, names))
    rest = seen.found[~np.isin(seen.found.frames, list(hints))]
    every, *columns = zip((rest, *_unhinted(rest)), *parts, strict=True)
    order = np.argsort((found := Observed.joined(every)).frames, kind="stable")
    unexplained = np.interp(looked, seen.frames, seen.unexplained).astype(np.float32)
    given, denied, names = (np.concatenate(own)[order] for own in columns)
    denied |= _scenery(found[order], denied) & np.isnan(given[:, 0])
    return Anchored(Observations(looked, found[order], unexplained), given, denied, names, seen.frames)


def _scenery(found: Observed, denied: Mask) -> Mask:
    """Tell which detections are on a part of a fixed camera's background that a hint has denied."""
    still = (found.measure("steadiness") > MOVING) & (found.measure("change inside") < UNCHANGED)
    scenery = np.zeros_like(still)
    for row in np.flatnonzero(still & denied):
        if not scenery[row]:
            scenery |= still & (iou(found.boxes, found.boxes[row]) > SAME_PLACE)
    return scenery


def _unhinted(found: Observed) -> tuple[Floats, Mask, np.ndarray]:
    count = len(found.boxes)
    return np.full((count, 4), np.nan, np.float32), np.zeros(count, bool), np.full(count, "", object)


def _carried_to(frame: int, seen: Observations) -> Observed:
    """Return the detections of the last frame that was looked at, where the flow has taken them."""
    before = int(seen.frames[np.searchsorted(seen.frames, frame, "right") - 1])
    found = seen.found[np.arange(*np.searchsorted(seen.found.frames, [before, before + 1]))]
    if before == frame:
        return found
    shifts = found.carried(frame - before)
    later = (np.arange(found.paths.shape[1]) + frame - before).clip(max=found.paths.shape[1] - 1)
    return replace(
        found,
        boxes=found.boxes + twice(shifts),
        frames=found.frames + frame - before,
        paths=found.paths[:, later] - shifts[:, None],
    )
