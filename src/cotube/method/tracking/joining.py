"""Join tracklets into one chain for each individual. Those that exist at the same time are different ones."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import scipy

from cotube.boxes import centre, size
from cotube.method.tracking.anchors import Anchored
from cotube.method.tracking.association import COASTING, GATE, Ends, costs, cut
from cotube.types import Floats, Integers

LOST = 3.0
"""Seconds for which a chain waits for its instance."""
ABSENCE = 0.5
"""The cost of the log of the detections that it missed."""
ROUNDS = (0.6, 1.0, 1.8)
"""Each round's gate, as a share of the association's. The surest joins lend the next their evidence."""
DOUBTFUL = 0.4
"""The lead over the next best join below which one is recorded."""
NEXT_FEW = 24
"""The most chains that one may go on as."""


@dataclass(eq=False)
class Chain:
    rows: Integers
    name: str = ""
    doubts: list[int] = field(default_factory=list)
    """The rows that may be of another individual than the row before."""

    def __add__(self, later: "Chain") -> "Chain":
        return Chain(np.append(self.rows, later.rows), self.name or later.name, self.doubts + later.doubts)


def join(tracklets: list[Integers], fixed: Anchored, rate: float, count: int | None) -> list[Chain]:
    """Return the chains. With a `count`, they are the so many that hold the most detections."""
    chains = [Chain(rows, max(fixed.names[rows])) for rows in _cut_at_names(tracklets, fixed)]
    for share in ROUNDS[: 1 if count and not any(fixed.names) else None]:
        chains = _round(chains, fixed, rate, share * GATE, None)
    chains = _by_name(chains)
    return _by_name(_round(chains, fixed, rate, GATE, count)) if count else chains


def _cut_at_names(tracklets: list[Integers], fixed: Anchored) -> list[Integers]:
    """Cut between two hints that contradict a tracklet, where it comes closest to another instance."""
    found, named = fixed.seen.found, np.flatnonzero(fixed.names != "")
    tracklets = tracklets + [
        row[None] for row in np.setdiff1d(named, np.concatenate([named[:0], *tracklets]))
    ]
    owners = {row: one for one in tracklets for row in one[fixed.names[one] != ""].tolist()}
    pairs = [pair for one in tracklets for pair in pairwise(one[fixed.names[one] != ""].tolist())]
    pairs += [
        pair for name in set(fixed.names[named]) for pair in pairwise(named[fixed.names[named] == name])
    ]
    starts: set[int] = set()
    for first, second in pairs:
        if (owners[first] is owners[second]) == (fixed.names[first] == fixed.names[second]):
            continue
        own = owners[second]
        between = own[(found.frames[own] > found.frames[first]) & (own <= second)][::-1]
        frame = found.frames[min(between, key=lambda row: _clearance(row, fixed))]
        for one in owners[first], own:
            starts.update(one[found.frames[one] >= frame][:1].tolist())
    return cut(tracklets, starts)


def _clearance(row: int, fixed: Anchored) -> float:
    found = fixed.seen.found
    start, stop = np.searchsorted(found.frames, found.frames[row] + np.arange(2))
    others = np.delete(found.boxes[start:stop], row - start, axis=0)
    distances = np.linalg.norm(centre(others) - centre(found.boxes[row]), axis=1)
    return float(np.min(distances / size(found.boxes[row]), initial=2))


def _round(chains: list[Chain], fixed: Anchored, rate: float, gate: float, count: int | None) -> list[Chain]:
    if not chains:
        return []
    chains = sorted(chains, key=lambda chain: chain.rows[0])
    earlier, later, table = _options(chains, fixed, rate, LOST if count is None else np.inf)
    if count is None:
        unused = np.arange(len(chains))  # Each end has a column of its own, for going on as nothing.
        links = _matched(
            [(earlier, later, table), (unused, unused + len(chains), np.full(len(chains), gate))]
        )
        kept = set(range(len(chains)))
    else:
        links, kept = _best_paths(chains, fixed, earlier, later, np.minimum(table, 2 * gate), count)
    chosen = np.flatnonzero(links[earlier] == later)
    rivals = np.full((2, len(chains)), np.inf)
    for side, ends in zip(rivals, (earlier, later), strict=True):
        np.minimum.at(side, np.delete(ends, chosen), np.delete(table, chosen))
    by_first, by_last, first_of = (
        {index: chains[index] for index in kept},
        {at: at for at in kept},
        {at: at for at in kept},
    )
    for option in chosen[np.argsort(table[chosen], kind="stable")]:
        head, tail = first_of[earlier[option]], later[option]
        # A lone detection may be of two that cross. Its other side waits until it has a velocity.
        pairs = (chains[earlier[option]], by_first[head]), (chains[tail], by_first[tail])
        if count is None and any(len(own.rows) == 1 < len(now.rows) for own, now in pairs):
            continue
        joined = by_first[head] + by_first[tail]
        if not _contradicts(by_first[head], by_first[tail], by_first.values(), fixed):
            if min(rivals[0, earlier[option]], rivals[1, tail], gate + DOUBTFUL) < table[option] + DOUBTFUL:
                joined.doubts.append(int(by_first[tail].rows[0]))
            by_first[head], by_last[head] = joined, by_last[tail]
            first_of[by_last[tail]] = head
            del by_first[tail]
    return list(by_first.values())


def _options(
    chains: list[Chain], fixed: Anchored, rate: float, patience: float
) -> tuple[Integers, Integers, Floats]:
    """Return the pairs of chains that could be one, and the cost of each."""
    found, looked = fixed.seen.found, fixed.seen.frames / rate
    ends, starts = (Ends.of([one.rows[::way] for one in chains], found, rate) for way in (1, -1))
    later = np.searchsorted(starts.times, ends.times, "right")[:, None] + np.arange(NEXT_FEW)
    earlier, place = np.nonzero(later < len(chains))
    later = later[earlier, place]
    missed = np.searchsorted(looked, starts.times[later]) - np.searchsorted(looked, ends.times[earlier])
    named = np.array([bool(chain.name) for chain in chains])
    possible = (starts.times[later] - ends.times[earlier] <= patience) | (missed == 1)
    others = [chain for chain in chains if chain.name]
    for option in np.flatnonzero(possible & (named[earlier] | named[later])):
        possible[option] = not _contradicts(chains[earlier[option]], chains[later[option]], others, fixed)
    earlier, later, missed = earlier[possible], later[possible], missed[possible]
    ends, starts = ends[earlier], starts[later]
    seconds = np.minimum(starts.times - ends.times, COASTING)[:, None]
    moved = np.array([len(chain.rows) > 1 for chain in chains], float)  # Else only the flow gives a velocity.
    share = (1 + moved[earlier] - moved[later])[:, None] / 2
    shifts = seconds * (share * ends.velocities + (1 - share) * starts.velocities)
    return earlier, later, costs(ends, starts, shifts) + ABSENCE * np.log(missed)


def _matched(edges: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> Integers:
    """Return the column of each row in the cheapest matching of some rows, columns and costs."""
    rows, columns, weights = map(np.concatenate, zip(*edges, strict=True))
    # A weight of 0 would be no edge. With whole numbers, the solver cannot circle on rounding errors.
    graph = scipy.sparse.csr_array((np.rint(100 * (weights - weights.min())) + 1, (rows, columns)))
    return np.asarray(scipy.sparse.csgraph.min_weight_full_bipartite_matching(graph)[1])


def _best_paths(
    chains: list[Chain], fixed: Anchored, earlier: Integers, later: Integers, table: Floats, count: int
) -> tuple[Integers, set[int]]:
    """Find the `count` series of chains that gain most. A chain that is matched to itself is in none."""
    found, total = fixed.seen.found, len(chains)
    gains = np.array(
        [GATE * found.scores[one.rows].sum() + 1e3 * fixed.hinted[one.rows].sum() for one in chains]
    )
    own, extra = np.arange(total), total + np.arange(count)
    every, spare = (one.ravel() for one in np.meshgrid(own, extra))
    links = _matched(
        [
            (earlier, later, table - gains[later]),
            (own, own, np.zeros(total)),
            (spare, every, -gains[every]),
            (every, spare, np.zeros(len(every))),
            (extra, extra, np.zeros(count)),
        ]
    )
    return links, set(np.flatnonzero(links[:total] != own).tolist())


def _contradicts(first: Chain, second: Chain, chains: Iterable[Chain], fixed: Anchored) -> bool:
    """Whether joining two chains would give one two names, or put one individual in two places."""
    if not (name := first.name or second.name):
        return False
    frames = fixed.seen.found.frames
    return second.name not in ("", name) or any(
        frames[other.rows[0]] <= frames[second.rows[-1]] and frames[first.rows[0]] <= frames[other.rows[-1]]
        for other in chains
        if other.name == name and other is not first and other is not second
    )


def _by_name(chains: list[Chain]) -> list[Chain]:
    groups: dict[object, list[Chain]] = defaultdict(list)
    for chain in sorted(chains, key=lambda chain: chain.rows[0]):
        groups[chain.name or chain].append(chain)
    return [sum(rest, first) for first, *rest in groups.values()]
