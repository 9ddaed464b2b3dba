"""Divide a mask into instances."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import scipy

from cotube.arrays import resized, unit
from cotube.boxes import iou, mask_box
from cotube.types import Floats, Integers, Mask

TWINS_APART = 0.37
"""The correspondence above which pieces with a gap between them are separate instances."""
TWINS_TOUCHING, NECK = (0.42, 0.57), (0.6, 1.0)
"""The same for pieces that touch, by the width of the neck between them against the smaller one."""
TWIN_SIZE = 0.4
"""The least ratio of sizes at which touching pieces can be separate instances."""
REACH = 0.6
"""The widest gap within one instance, as a share of its size."""
MOST_PIECES = 16
BETTER_FIT = 0.05
SURE = 0.9


@dataclass(frozen=True, eq=False)
class Instance:
    mask: Mask
    """(h, w)"""
    strength: float
    """The share of the picture that it fills, weighted by salience."""


def attached(probability: Floats, seeds: Mask) -> Floats:
    """Blank the pieces of an (h, w) map that hold none of the seeds."""
    mask = probability > 0.5
    return probability * (~mask | scipy.ndimage.binary_propagation(seeds & mask, np.ones((3, 3)), mask))


def raised(probability: Floats) -> Floats:
    """Scale a map so that what is above half is typically sure."""
    above = probability[probability > 0.5]
    return np.minimum(probability * (SURE / np.median(above)), 1) if len(above) else probability


def find_instances(probability: Floats, descriptors: Floats, salience: Floats) -> list[Instance]:
    """Divide an (h, w) map of the object into instances, the strongest first."""
    pieces = _pieces(probability)
    owner = np.arange(len(pieces))
    for first, second in combinations(range(len(pieces)), 2):
        if owner[first] != owner[second] and _one_instance(pieces[first], pieces[second], descriptors):
            owner[owner == owner[second]] = owner[first]
    masks = [pieces[owner == label].any(axis=0) for label in np.unique(owner)]
    found = [Instance(mask, np.mean(mask * salience**2)) for mask in masks]
    return sorted(found, key=lambda instance: -instance.strength)


def expected_instance(probability: Floats, descriptors: Floats, expected: Floats) -> Mask:
    """Pick what best fills a box, given in fractions: one instance, with pieces cut off from it."""

    def fit(mask: Mask) -> float:
        return float(iou(mask_box(mask), expected).max())

    masks = [one.mask for one in find_instances(probability, descriptors, probability) if one.mask.sum() > 2]
    whole, *others = sorted(masks, key=fit, reverse=True) if masks else [np.zeros(probability.shape, bool)]
    for other in others:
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


def correspondence(first: Floats, second: Floats) -> float:
    """Score how well the parts of the smaller set of (N, D) descriptors recur in the larger.

    Each set is centred on its own mean first. Two horses then match head to head and leg to leg,
    while the two halves of one horse, which are just as alike on average, do not.
    """
    small, large = (unit(part - part.mean(axis=0)) for part in sorted((first, second), key=len))
    return float((small @ large.T).max(axis=1).mean())
