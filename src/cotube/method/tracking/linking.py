"""Turn a shot's detections into tracks: keep what is steadily seen, and fill it in."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cotube.boxes import centre, extent, interpolated, iou, size, twice
from cotube.method.tracking.anchors import Anchored, anchored
from cotube.method.tracking.association import associate
from cotube.method.tracking.joining import Chain, join
from cotube.method.tracking.observations import Observations, Observed
from cotube.method.tracking.tracks import Track
from cotube.types import Floats, Hint, Integers, Mask

PRESENT = (0.7, 0.95), (0.55, 0.18)
"""How sure a chain's best detections are, and from which score its others then speak for it."""
BEST = 3
"""So many are its best. A hint counts as all of them."""
MISSED = 0.6
"""The share of that threshold which a frame without a detection counts as."""
SWITCH = 0.15
"""The cost, in score, of an instance's coming or going."""
CLEARLY = 0.4
"""The share of a chain's usual score below which a hint that leaves it out may just mean hidden."""
CORRECTION = 2.0
"""The seconds in which a hint's correction fades e-fold, and for which a track that it denies is dropped."""
LONGEST_MISS, FURTHEST = 3, 1.5
"""The most spacings between two detections that are filled in, and the most of its sizes between them."""
STRAYING = 0.5
"""How far from the next detection the flow may end, in the box's size, before it is not believed."""


@dataclass(frozen=True, eq=False)
class Linked:
    """A track that has no scores yet, with what speaks for it."""

    track: Track
    strength: np.ndarray
    """The detector's score on each frame."""
    found: Observed


def link(
    seen: Observations, hints: Mapping[int, Hint], label: str, rate: float, count: int | None = None
) -> list[Linked]:
    """Return the tracks of one model in one shot. With a `count`, there are so many, on every frame."""
    fixed = anchored(seen, hints)
    chains = join(associate(fixed.seen, rate), fixed, rate, count)
    return [one for chain in chains if (one := _linked(chain, fixed, label, rate, throughout=bool(count)))]


def _linked(chain: Chain, fixed: Anchored, label: str, rate: float, throughout: bool) -> Linked | None:
    rows = chain.rows[~_refuted(chain.rows, fixed, rate)]
    if not len(rows):
        return None
    found, looked, given = fixed.seen.found[rows], fixed.seen.frames, fixed.given[rows]
    steps, hinted = np.searchsorted(looked, found.frames), ~np.isnan(given[:, 0])
    if not throughout:
        looked, steps = looked[steps[0] : steps[-1] + 1], steps - steps[0]
    sureness = max(hinted.any(), np.sort(found.scores)[-BEST:].sum() / BEST)
    # In a photo nothing can be seen steadily, so the score alone tells the likely boxes from the others.
    bar, switch = (np.interp(sureness, *PRESENT), SWITCH) if len(fixed.seen.frames) > 1 else (0, 0)
    strength = np.full(len(looked), MISSED * bar)
    strength[steps] = found.scores
    present = throughout | best_stretches(strength - bar, switch)
    if not (kept := present[steps]).any():
        return None
    found, hinted, given = found[kept], hinted[kept], given[kept]
    times, refined = found.frames / rate, ~np.isnan(found.tightening[:, 0])
    real = np.isin(found.frames, fixed.looked) | ~found.appearance.any(axis=1)
    boxes = _corrected(found.boxes, times, found.boxes + found.tightening, refined)
    if real.any():  # A hint between two detections corrects the better of two guesses at its frame.
        between = _filled(found.frames, found[real], boxes[real])
        boxes = np.where((iou(between, given) > iou(boxes, given))[:, None], between, boxes)
    boxes = _corrected(boxes, times, given, hinted)
    frames = np.arange(looked[0], looked[-1] + 1)
    if not throughout:
        frames = frames[(np.interp(frames, looked, present) == 1) & _bridged(frames, found, fixed.seen)]
    doubts = np.isin(frames, fixed.seen.found.frames[chain.doubts])
    track = Track(
        label,
        frames,
        _filled(frames, found, boxes),
        np.zeros(len(frames), np.float32),
        doubts,
        chain.name,
        bool(hinted.any()),
    )
    return Linked(track, np.interp(frames, looked, strength), found)


def _bridged(frames: Integers, found: Observed, seen: Observations) -> Mask:
    """Tell which frames lie in no gap that is too long, too wide or too empty for a mere miss."""
    gaps, steps = np.diff(found.frames), np.searchsorted(seen.frames, found.frames)
    leaps = np.hypot(*np.diff(centre(found.boxes), axis=0).T) / np.maximum(size(found.boxes[1:]), 1)
    empty = np.diff(np.cumsum(~np.isin(seen.frames, seen.found.frames))[steps])
    broken = (gaps > LONGEST_MISS * found.paths.shape[1]) | (leaps > FURTHEST) | (empty > 0)
    broken &= np.diff(steps) > 1
    after = np.searchsorted(found.frames, frames).clip(max=len(gaps))
    return ~np.append(False, broken)[after] | (found.frames[after] == frames)


def _refuted(rows: Integers, fixed: Anchored, rate: float) -> Mask:
    """Tell which of a chain's detections a hint denies, on their own frame or on one near it."""
    denied, times = fixed.denied[rows], fixed.seen.found.frames[rows] / rate
    strengths = fixed.seen.found.scores[rows]
    if not np.isnan(fixed.given[rows]).all():
        return denied
    refuted = times[denied & (strengths >= CLEARLY * np.median(strengths))]
    before, after = (np.searchsorted(refuted, times + side * CORRECTION) for side in (-1, 1))
    return denied | (before < after)


def best_stretches(gains: np.ndarray, switch: float) -> Mask:
    """Choose the entries with the most total gain, less `switch` for each stretch of them (Viterbi)."""
    outside, within, origins = 0.0, -np.inf, []
    for gain in gains.tolist():
        origins.append((within > outside, within >= outside - switch))
        outside, within = max(outside, within), max(within, outside - switch) + gain
    states = [within > outside]
    for origin in origins[:0:-1]:
        states.append(origin[states[-1]])
    return np.array(states[::-1])


def _corrected(boxes: Floats, times: np.ndarray, better: Floats, known: Mask) -> Floats:
    """Move each side as it was moved on the nearest frames for which a better box is known."""
    if not known.any():
        return boxes
    sides, when = twice(np.maximum(extent(boxes), 1)), times[known]
    fading = np.exp(-np.abs(times - times.clip(when[0], when[-1])) / CORRECTION)[:, None]
    return boxes + fading * sides * interpolated(times, when, ((better - boxes) / sides)[known])


def _filled(frames: Integers, found: Observed, boxes: Floats) -> Floats:
    """Put boxes on straight lines between the detections, and bend those lines as the optical flow does."""
    before = (np.searchsorted(found.frames, frames, "right") - 1).clip(0)
    after = (before + 1).clip(max=len(boxes) - 1)
    steps, gaps = frames - found.frames[before], found.frames[after] - found.frames[before]
    own = found[before]
    whole = own.carried(gaps)
    swerves = own.carried(steps) - whole * (steps / np.maximum(gaps, 1))[:, None]
    missed = np.hypot(*(centre(boxes[before]) + whole - centre(boxes[after])).T) / np.maximum(
        size(boxes[before]), 1
    )
    trust = (
        (steps > 0)
        * (steps < gaps)
        * (gaps <= found.paths.shape[1])
        * np.clip(2 - 2 * missed / STRAYING, 0, 1)
    )
    return (interpolated(frames, found.frames, boxes) + twice(trust[:, None] * swerves)).astype(np.float32)
