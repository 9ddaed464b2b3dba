"""Divide a mask into instances, and link them from keyframe to keyframe."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import scipy

from cotube.arrays import resized, unit
from cotube.boxes import area, centre, iou, mask_box
from cotube.method.twins import correspondence, split_by_motion, split_by_repetition
from cotube.types import Floats, Integers, Mask

TWINS_APART = 0.37
"""The correspondence above which pieces with a gap between them are separate instances."""
TWINS_TOUCHING, NECK = (0.42, 0.57), (0.6, 1.0)
"""The same for pieces that touch, by the width of the neck between them against the smaller one."""
CLEAR_TWINS = 0.66
"""The same for pieces that would fill an expected box together."""
TWIN_SIZE = 0.4
"""The least ratio of sizes at which touching pieces can be separate instances."""
REACH = 0.6
"""The widest gap within one instance, as a share of its size."""
MOST_PIECES = 16
BETTER_FIT = 0.05
UNLIKE = 6.0
"""The cost of a link between unrelated descriptors, where a step of an instance's own size costs about 1."""
RECOLOURED = 60.0
RETURN = 2.0
"""The cost of a link over keyframes that did not show the instance."""
BREAK = 5.5


@dataclass(frozen=True, eq=False)
class Instance:
    mask: Mask
    """(h, w)"""
    descriptor: Floats
    strength: float
    """The share of the picture that it fills, weighted by salience."""

    @cached_property
    def box(self) -> Floats:
        """In fractions of the picture."""
        return mask_box(self.mask)


def attached(probability: Floats, seeds: Mask) -> Floats:
    """Blank the pieces of an (h, w) map that hold none of the seeds."""
    mask = probability > 0.5
    return probability * (~mask | scipy.ndimage.binary_propagation(seeds & mask, np.ones((3, 3)), mask))


def find_instances(
    probability: Floats, descriptors: Floats, salience: Floats, motion: Floats | None = None
) -> list[Instance]:
    """Divide an (h, w) map of the object into instances, the strongest first.

    Args:
        motion: The raw motion cue, which parts an instance from a still one that it passes.
    """
    pieces = _pieces(probability)
    owner = np.arange(len(pieces))
    for first, second in combinations(range(len(pieces)), 2):
        if owner[first] != owner[second] and _one_instance(pieces[first], pieces[second], descriptors):
            owner[owner == owner[second]] = owner[first]
    masks = [pieces[owner == label].any(axis=0) for label in np.unique(owner)]
    if motion is not None:
        masks = [
            part for mask in masks for part in split_by_motion(mask, motion - np.median(motion), descriptors)
        ]
    masks = [part for mask in masks for part in split_by_repetition(mask, descriptors)]
    found = [
        Instance(mask, unit(descriptors[mask].mean(axis=0)), np.mean(mask * salience**2)) for mask in masks
    ]
    return sorted(found, key=lambda instance: -instance.strength)


def expected_instance(
    probability: Floats, descriptors: Floats, expected: Floats, *, crowded: bool = False
) -> Mask:
    """Pick what best fills any of the (K, 4) expected boxes: one instance, with pieces cut off from it.

    Args:
        crowded: Whether the shot is known to have several. Then all the boxes count, and a clear twin is
            never taken for a piece, since a box that once held two would go on expecting both.
    """

    def fit(mask: Mask) -> float:
        overlaps = iou(mask_box(mask), expected)
        return float(overlaps.mean() if crowded else overlaps.max())

    masks = [one.mask for one in find_instances(probability, descriptors, probability) if one.mask.sum() > 2]
    whole, *others = sorted(masks, key=fit, reverse=True) if masks else [np.zeros(probability.shape, bool)]
    for other in others:
        if crowded and correspondence(descriptors[whole], descriptors[other]) > CLEAR_TWINS:
            continue
        if fit(whole | other) > fit(whole) + BETTER_FIT:
            whole = whole | other
    return whole


def _pieces(probability: Floats) -> Mask:
    """Return (P, h, w) connected pieces, the largest first. Two bodies joined by a neck are two pieces."""
    mask = probability > 0.5
    labels: Integers = scipy.ndimage.label(mask, np.ones((3, 3)))[0]
    fine = scipy.ndimage.binary_fill_holes(resized(probability, [2 * side for side in mask.shape]) > 0.5)
    cores = scipy.ndimage.label(scipy.ndimage.binary_erosion(fine, iterations=2))[0][::2, ::2] * mask
    for label in range(1, labels.max() + 1):
        inside = labels == label
        sizes = np.bincount(cores[inside], minlength=2)[1:]
        bodies = np.flatnonzero(sizes >= max(TWIN_SIZE / 2 * sizes.max(), 2)) + 1
        if len(bodies) > 1:
            seeds = np.isin(cores, bodies)
            nearest = scipy.ndimage.distance_transform_edt(
                ~seeds, return_distances=False, return_indices=True
            )
            labels[inside] = mask.size + cores[tuple(nearest)][inside]
    names, sizes = np.unique(labels[mask], return_counts=True)
    return labels == names[np.argsort(-sizes, kind="stable")[:MOST_PIECES], None, None]


def _one_instance(larger: Mask, smaller: Mask, descriptors: Floats) -> bool:
    gap = scipy.ndimage.distance_transform_edt(~larger)[smaller].min() - 1
    if gap > REACH * larger.sum() ** 0.5:
        return False
    if smaller.sum() < 3:
        return bool(gap < 0.5)
    alike = correspondence(descriptors[larger], descriptors[smaller])
    if gap >= 0.5:
        return alike < TWINS_APART
    contact = np.sum(scipy.ndimage.binary_dilation(larger) & smaller) / smaller.sum() ** 0.5
    return bool(alike < np.interp(contact, NECK, TWINS_TOUCHING) or smaller.sum() < TWIN_SIZE * larger.sum())


def link_cost(before: Instance, after: Instance, recolouring: float) -> float:
    """Score how unlikely it is that two instances, some frames apart, are the same."""
    sizes = np.sqrt([area(before.box), area(after.box)])
    step = np.linalg.norm(centre(before.box) - centre(after.box)) / sizes.max()
    unlike = UNLIKE * (1 - before.descriptor @ after.descriptor) + min(recolouring / RECOLOURED, 1)
    return float(np.log1p(step) + abs(np.log(sizes[0] / sizes[1])) + unlike)


def chain_instances(keyframes: Sequence[Sequence[Instance]], colours: Floats) -> list[dict[int, Instance]]:
    """Link instances into chains, the strongest first. A chain gives its instance by keyframe index.

    Args:
        colours: (T, h, w, 3) each patch's mean. Descriptors say little of it, and it tells cars apart.
    """
    chains: list[dict[int, Instance]] = []
    for index, instances in enumerate(keyframes):
        costs = np.zeros((len(chains), len(instances)))
        for old, own in np.ndindex(costs.shape):
            (at, end), new = next(reversed(chains[old].items())), instances[own]
            shift = colours[at][end.mask].mean(axis=0) - colours[index][new.mask].mean(axis=0)
            absence = RETURN + np.log(index - at) / 4 if index - at > 1 else 0
            costs[old, own] = link_cost(end, new, float(np.linalg.norm(shift))) + absence
        free = set(range(len(instances)))
        for old, own in zip(*scipy.optimize.linear_sum_assignment(np.minimum(costs, BREAK)), strict=True):
            if costs[old, own] < BREAK:
                chains[old][index] = instances[own]
                free.remove(own)
        chains += [{index: instances[own]} for own in sorted(free)]
    return sorted(chains, key=lambda chain: -sum(instance.strength for instance in chain.values()))
