"""The chance that a box is right, and that a frame misses no instance, from features that need no truth.

`benchmarks/fit_confidence.py` fits the weights in confidence.json.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from cotube.boxes import area, extent, inside, iou, size
from cotube.method.cues.change import MOVING
from cotube.method.tracking.linking import Linked
from cotube.method.tracking.observations import Observations
from cotube.method.tracking.tracks import Track, stacked
from cotube.types import Floats

Features = dict[str, np.ndarray]

USUAL_AGREEMENT = 0.65
ACTIVE = 0.3, 0.02
"""The change inside a box, and its motion in sizes a frame, from which it clearly moves."""
MINOR = 0.25
"""The share of the longest track's detections below which one's motion counts for less."""
NEARBY = 1.0
"""The seconds over which a frame's number of boxes is compared."""


def box_features(linked: Sequence[Linked], region: Floats, rate: float, taught: bool) -> list[Features]:
    """Return the features of each of one model's tracks in a shot, on each of its frames."""
    if not linked:
        return []
    activities = [_activity(one) for one in linked]
    support = np.array([one.strength.sum() for one in linked])
    liveliest = np.max([own.mean() for own in activities] * np.minimum(support / (MINOR * support.max()), 1))
    usual_activity = np.median(np.concatenate(activities))
    agreements = [_along(one, one.found.measure("agreement"), USUAL_AGREEMENT) for one in linked]
    usual_agreement, features = np.concatenate(agreements).mean(), []
    for one, activity, agreement, holding in zip(
        linked, activities, agreements, _holding(linked), strict=True
    ):
        found, boxes = one.found, one.track.boxes
        steadiness, sides = _along(one, found.measure("steadiness"), 0), np.log(np.maximum(extent(boxes), 1))
        usual = scipy.ndimage.median_filter(sides, (min(round(rate) | 1, 2 * len(sides) - 1), 1))
        own = {
            "the detector's score": one.strength,
            "the refiner's agreement": agreement,
            "its mean in the shot": usual_agreement,
            "contrast with its surroundings": _along(one, found.measure("contrast"), 0.8).mean(),
            "salience in the picture": _along(one, found.measure("salience"), 0.8).mean(),
            "a fixed camera": steadiness > MOVING,
            "a photo": len(boxes) == 1 and not steadiness.any(),
            "change goes on around it": _along(one, found.measure("change around"), 0),
            "another track moves more": max(liveliest - activity.mean(), 0) * (not taught),
            "most others move more, with hints": (usual_activity - _along(one, activity, 1)).clip(0) * taught,
            "its size is unusual": np.abs(sides - usual).sum(axis=1).clip(max=1),
            "it holds a surer box": holding,
            "it is at the edge": (np.abs(boxes - region) < 0.01 * size(region)).any(axis=1),
            "it is alone": len(linked) == 1,
            "its share of the shot's detections": one.strength.sum() / support.sum(),
            "hints taught the model": taught,
            "a hint confirms the track": one.track.hinted,
        }
        features.append(dict(zip(own, np.broadcast_arrays(*own.values()), strict=True)))
    return features


def _along(one: Linked, values: Floats, usual: float) -> np.ndarray:
    """Interpolate a measure, which some detections lack, to every frame of a track."""
    known = ~np.isnan(values)
    frames = one.track.frames
    return (
        np.interp(frames, one.found.frames[known], values[known])
        if known.any()
        else np.full(len(frames), usual)
    )


def _activity(one: Linked) -> Floats:
    change, motion = (np.nan_to_num(one.found.measure(name)) for name in ("change inside", "motion"))
    fixed = one.found.measure("steadiness") > MOVING
    return np.minimum(np.where(fixed, change / ACTIVE[0], motion / ACTIVE[1]), 1)


def _holding(linked: Sequence[Linked]) -> list[np.ndarray]:
    """Return, for each box of each track, the largest share of a surer box that lies in it."""
    boxes, by_frame, ends = stacked([one.track for one in linked])
    sureness, shares = (
        np.concatenate([one.strength + one.strength.mean() for one in linked]),
        np.zeros(len(boxes)),
    )
    for rows in (rows for rows in by_frame.values() if len(rows) > 1):
        surer = sureness[rows] > sureness[rows, None]
        shares[rows] = (inside(boxes[rows], boxes[rows, None]) * surer).max(axis=1)
    return np.split(shares, ends)[:-1]


def frame_features(tracks: Sequence[Track], seen: Observations, rate: float, taught: bool) -> Features:
    """Return the features of each frame from the first to the last that one model looked at."""
    frames, found = np.arange(seen.frames[0], seen.frames[-1] + 1), seen.found
    boxes, by_frame, _ = stacked(tracks)
    counts = np.array([len(by_frame.get(frame, ())) for frame in frames.tolist()])
    strays = np.zeros(len(seen.frames))
    for index, frame in enumerate(seen.frames.tolist()):
        rows = np.arange(*np.searchsorted(found.frames, [frame, frame + 1]))
        apart = iou(found.boxes[rows, None], boxes[by_frame.get(frame, [])]).max(axis=1, initial=0) < 0.4
        strays[index] = found.scores[rows[apart]].sum()
    usual = (
        np.median(area(boxes)) if len(boxes) else np.median(area(found.boxes)) if len(found.boxes) else 400
    )
    unchanged = np.interp(frames, seen.frames, seen.unexplained == 0)
    window, longer = (2 * round(seconds * rate) + 1 for seconds in (NEARBY, 4 * NEARBY))
    own = {
        "detections without a track": np.interp(frames, seen.frames, np.sqrt(strays)),
        "change outside the boxes": np.interp(
            frames, seen.frames, np.sqrt(np.minimum(np.nan_to_num(seen.unexplained) / usual, 1))
        ),
        "log boxes": np.log(np.maximum(counts, 1)),
        "no box": counts == 0,
        "no box, and nothing changes": (counts == 0) * unchanged,
        "no box in the shot": not len(boxes),
        "more boxes nearby": scipy.ndimage.maximum_filter1d(counts, window) > counts,
        "more boxes as a rule": (scipy.ndimage.uniform_filter1d(1.0 * counts, longer) - counts).clip(0, 1),
        "the boxes' mean score": np.concatenate([[0.5], *(one.scores for one in tracks)]).mean()
        * (counts > 0),
        "hints taught the model": taught,
    }
    return dict(zip(own, np.broadcast_arrays(*own.values()), strict=True))
