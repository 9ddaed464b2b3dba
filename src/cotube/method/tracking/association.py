"""Link a shot's detections into tracklets by motion and appearance, and cut them where in doubt."""

from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np
import scipy

from cotube.arrays import unit
from cotube.boxes import centre, extent, size
from cotube.method.tracking.observations import Observations, Observed
from cotube.types import Floats, Integers

STARTING = 0.3
"""The score from which a detection can start a tracklet."""
REACH, DRIFT = 0.3, 0.9
"""The usual miss of a predicted centre, in the box's own size: at once, and in addition after a second."""
COASTING = 1.0
"""The seconds for which an unseen instance is expected to keep its velocity."""
RESHAPING, UNLIKE, RECOLOURED = 1.5, 3.0, 0.015
"""The cost of an e-fold change in size, of unrelated appearance, and of one level of Lab."""
GATE = 3.5
"""The cost from which a link is not made."""
CLEAR = 0.7
"""The lead over the next best link without which a tracklet is cut."""
PREFERENCE = 2
"""The power of its score by which a detection is preferred."""
RECENT, KNOWN = 3, 30
"""The detections that give a tracklet's velocity, and its appearance."""
FLOW = 0.5
"""The weight of optical flow against that velocity."""


@dataclass(frozen=True, eq=False)
class Ends:
    """Where some tracklets begin, or where they end."""

    times: np.ndarray
    boxes: Floats
    velocities: Floats
    """Of their centres, a second."""
    appearance: Floats
    colours: Floats

    def __getitem__(self, rows: object) -> "Ends":
        return Ends(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def of(cls, tracklets: list[Integers], found: Observed, rate: float) -> "Ends":
        """Describe the last row of each. Reverse them to describe where they begin."""
        rows = np.array([one[np.arange(len(one) - KNOWN, len(one)).clip(0)] for one in tracklets], int)
        rows = rows.reshape(-1, KNOWN)
        last = rows[:, -1]
        weights = found.scores[rows] ** 2 * found.appearance[rows].any(axis=2)
        weights[:, :-1] *= rows[:, :-1] != rows[:, 1:]
        weights = (weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9))[..., None]
        appearance, colours = ((weights * own[rows]).sum(axis=1) for own in (found.appearance, found.colours))
        since = rows[:, -1 - RECENT]
        frames = (found.frames[last] - found.frames[since])[:, None]
        moved = centre(found.boxes[last]) - centre(found.boxes[since])
        steps = np.divide(moved, frames, out=found.paths[last, 0], where=frames != 0)
        return cls(found.frames[last] / rate, found.boxes[last], steps * rate, unit(appearance), colours)


def costs(earlier: Ends, later: Ends, shifts: Floats) -> Floats:
    """Return the cost of linking ends to beginnings, which are expected to lie so far from them."""
    waited = later.times - earlier.times
    old, new = np.broadcast_arrays(earlier.boxes, later.boxes)
    scale = (np.maximum(extent(old), extent(new)) + np.maximum(size(old), size(new))[..., None]) / 2
    miss = np.linalg.norm((centre(old) + shifts - centre(new)) / np.maximum(scale, 1), axis=-1)
    reshaped = np.abs(np.log(np.maximum(extent(old), 1) / np.maximum(extent(new), 1))).mean(axis=-1)
    unlike = UNLIKE * (1 - (earlier.appearance * later.appearance).sum(axis=-1))
    unlike += RECOLOURED * np.abs(earlier.colours - later.colours).max(axis=-1)
    both_seen = earlier.appearance.any(axis=-1) & later.appearance.any(axis=-1)
    return miss / (REACH + DRIFT * np.minimum(waited, COASTING)) + RESHAPING * reshaped + unlike * both_seen


def associate(seen: Observations, rate: float) -> list[Integers]:
    """Return the tracklets: the rows of each one's detections, on consecutive frames that were looked at."""
    found = seen.found
    every: list[list[int]] = []
    live, doubtful = every[:], set()
    faint = np.empty(0, np.int64)  # Unmatched on the frame before: one may be an instance as it came in.
    edges = [*np.searchsorted(found.frames, seen.frames), len(found.frames)]
    singles = Ends(
        found.frames / rate, found.boxes, found.paths[:, 0] * rate, found.appearance, found.colours
    )
    for gap, bounds in zip(np.diff(seen.frames, prepend=0).tolist(), pairwise(edges), strict=True):
        rows, ends = (
            np.arange(*bounds),
            Ends.of([np.array(one[-KNOWN:]) for one in live], found, rate),
        )
        flow = found[np.array([one[-1] for one in live], int)].carried(gap)
        shifts = FLOW * flow + (1 - FLOW) * ends.velocities * min(gap / rate, COASTING)
        table = costs(ends[:, None], singles[rows], shifts[:, None])
        gains = np.maximum(GATE - table, 0) * found.scores[rows] ** PREFERENCE
        pairs = zip(*scipy.optimize.linear_sum_assignment(gains, maximize=True), strict=True)
        owners = {int(new): old for old, new in pairs if table[old, new] < GATE}
        sure, following = found.scores[rows] >= STARTING, live[:0]
        for new, row in enumerate(rows.tolist()):
            if (old := owners.get(new)) is not None:
                rivals = np.append(
                    np.delete(table[:, new], old), np.delete(np.where(sure, table[old], np.inf), new)
                )
                doubtful.update([row] if rivals.min(initial=np.inf) < table[old, new] + CLEAR else [])
                live[old].append(row)
                following.append(live[old])
            elif sure[new]:
                earlier = costs(singles[faint], singles[[row]], found[faint].carried(gap))
                first = faint[np.argsort(earlier)[:1]] if earlier.min(initial=GATE) < GATE else faint[:0]
                faint = np.setdiff1d(faint, first)
                every.append([*first.tolist(), row])
                following.append(every[-1])
        live, faint = following, np.setdiff1d(rows, [one[-1] for one in following])
    return cut([*map(np.array, every)], doubtful)


def cut(tracklets: list[Integers], starts: set[int]) -> list[Integers]:
    """Cut tracklets before each of some rows."""
    return [
        part
        for one in tracklets
        for part in np.split(one, [at for at in range(1, len(one)) if one[at] in starts])
    ]
