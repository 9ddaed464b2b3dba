"""Group the salient patches of a shot into whole candidates, each of which may be the object."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from cotube.arrays import unit
from cotube.method.cues.consensus import stretched
from cotube.method.cues.hierarchy import alike_groups
from cotube.types import Floats, Integers, Mask

SALIENT = 0.3
ONE_THING = 0.35
"""The mean cosine above which two sets of patches are parts of one kind of candidate."""
OTHER_VIEW = 0.38
"""The cosine above which candidates that never show together are two views of one."""
MOST_CANDIDATES = 6
MOST_PATCHES = 800
PROMINENCE = {"distinctness": 0.2, "visual": 0.056, "motion": 0.045}
"""What a rise of 1 in each cue adds. Distinctness counts most, since empty pictures never have it."""
CLEAR = 1.2
"""The rise in distinctness and in motion that a candidate needs to be taken along with another."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """K candidates, the most salient first."""

    descriptors: Floats
    """(K, D)"""
    mass: Floats
    """(K,) the share of the picture that each fills, weighted by salience."""
    prominence: Floats
    """(K,) how far each stands out, on a scale that holds across videos."""
    bonds: Mask
    """(K, K) whether two candidates touch and move as one, or are one candidate seen from two sides."""


def salience(evidence: Mapping[str, Floats]) -> Floats:
    """Average raw (T, h, w) cues into one map in 0..1."""
    return np.mean([stretched(cue) for cue in evidence.values()], axis=0)


def find_candidates(descriptors: Floats, evidence: Mapping[str, Floats]) -> tuple[Candidates, Integers]:
    """Return a shot's candidates, and the (T, h, w) candidate that each patch belongs to, -1 for none.

    Args:
        descriptors: (T, h, w, D) of length 1, for T keyframes.
        evidence: Raw (T, h, w) cues.
    """
    salient = salience(evidence)
    kinds = np.full(salient.shape, -1)
    kinds[salient > SALIENT] = _kinds(descriptors[salient > SALIENT])
    mass = np.bincount(kinds.ravel() + 1, salient.ravel() ** 3)[1:] / salient.size
    largest = np.argsort(-mass, kind="stable")[:MOST_CANDIDATES]
    masks = kinds == largest.reshape(-1, 1, 1, 1)
    weights = masks * salient**2
    totals = weights.sum(axis=(1, 2, 3))

    def mean(values: Floats) -> Floats:
        return (np.tensordot(weights, values, axes=3).T / totals).T

    rise = {name: mean(cue - np.median(cue)) for name, cue in evidence.items()}
    motion = rise.get("motion", np.zeros(len(largest), np.float32))
    prominence = np.sum([PROMINENCE[name] * value for name, value in rise.items()], axis=0)
    active = (motion > CLEAR) & (rise["distinctness"] > CLEAR)
    kinds_of = unit(mean(descriptors))
    touch, together = _meetings(masks)
    joined = np.where(together > 0, touch >= 0.75 * together, kinds_of @ kinds_of.T > OTHER_VIEW)
    bonds = joined & active & active[:, None]
    candidates = Candidates(kinds_of, mass[largest].astype(np.float32), prominence, bonds)
    return candidates, (np.tensordot(np.arange(len(largest)) + 1, masks, axes=1) - 1).astype(np.int8)


def _kinds(descriptors: Floats) -> Integers:
    """Cluster (N, D) descriptors by average linkage, on a sample where they are many."""
    sample = descriptors[:: len(descriptors) // MOST_PATCHES + 1]
    if not len(sample):
        return np.zeros(0, np.int64)
    return alike_groups(sample, ONE_THING)[(descriptors @ sample.T).argmax(axis=1)]


def _meetings(masks: Mask) -> tuple[Integers, Integers]:
    """Count, for each pair of (K, T, h, w) masks, the keyframes where they touch and where both show."""
    grown = scipy.ndimage.binary_dilation(masks, np.ones((1, 1, 3, 3), bool))
    shown = masks.sum(axis=(2, 3)) > 0
    return (grown[:, None] & masks).any(axis=(3, 4)).sum(axis=2), (shown[:, None] & shown).sum(axis=2)
