"""Tighten the detector's boxes, by whichever means best gives the extent that was taught."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cotube.boxes import bounds, clipped, extent, iou, padded, to_fractions, twice
from cotube.method.detector.detection import Refiner
from cotube.method.detector.samples import Sample
from cotube.method.networks import Networks
from cotube.method.segmentation.crops import LinearModel, box_on_crop, view_around
from cotube.method.segmentation.pointing import pointed_at
from cotube.method.segmentation.prompts import segment_box
from cotube.runtime.job import advance
from cotube.types import Floats, Image

FITTED, TRIED = 24, 10
"""The most boxes that the linear model is fitted to, and that each means is tried on."""
MARGIN = 0.36
"""The room around a box on its crop, as a share of its size. The detector's box may be on a part."""
JITTER = 0.07
"""How far a side of the detector's box usually strays, as a share of the box."""
FIT = 0.6, 0.75
"""The mean IoU with the samples at which a means begins to count, and at which it counts in full."""
AGREEMENT = 0.2, 0.45
"""The same, of its agreement with one box."""
AGAIN = 0.6
"""The agreement below which the crop was badly placed, so that the linear model is asked once more."""
FULL = 0.9
"""The share of the way that a box then moves."""


def plain_refiner(trust: float) -> Refiner:
    """Return the segmenter's outline as it is, trusted from 0 to 1."""
    return Refiner(None, np.zeros(2, np.float32), trust * FULL)


def linear_refiner(samples: Sequence[Sample], networks: Networks) -> Refiner:
    """Return the outline of a linear model, which is fitted to crops around the samples' boxes."""
    descriptors, targets = [], []
    for sample, box in _spread(samples, FITTED):
        advance(0)
        view, region = view_around(sample.image, box, networks.features, MARGIN)
        descriptors.append(view.descriptors.reshape(-1, view.descriptors.shape[-1]))
        targets.append(pointed_at(view.descriptors, to_fractions(sample.boxes, region)).ravel() > 0.5)
    linear = LinearModel.fit(np.concatenate(descriptors), np.concatenate(targets))
    return replace(plain_refiner(1), linear=linear, share=1.0)


def calibrate(samples: Sequence[Sample], networks: Networks) -> Refiner:
    """Try the segmenter and a linear model on drawn boxes, a little displaced, and return the better."""
    pairs = _spread(samples, TRIED)
    given = np.array([box for _, box in pairs])
    rough = given + np.random.default_rng(0).normal(0, JITTER, given.shape) * twice(extent(given))
    tried = {}
    for refiner in plain_refiner(1), linear_refiner(samples, networks):
        asked = zip(pairs, rough.astype(np.float32), strict=True)
        found = np.array([_outlined(one.image, box, refiner, networks)[0] for (one, _), box in asked])
        padding = np.median(extent(given) / np.maximum(extent(found), 1) - 1, axis=0).clip(-0.5, 2) / 2
        fit = iou(padded(found, padding), given).mean()
        tried[fit] = Refiner(
            refiner.linear, padding.astype(np.float32), float(np.interp(fit, FIT, (0, FULL)))
        )
    return tried[max(tried)]


def _spread(samples: Sequence[Sample], most: int) -> list[tuple[Sample, Floats]]:
    pairs = [(sample, box) for sample in samples for box in sample.boxes]
    return pairs[:: -(-len(pairs) // most)]


def _outlined(image: Image, box: Floats, refiner: Refiner, networks: Networks) -> tuple[Floats, float]:
    """Return the box that the refiner's means gives, and how well that bears the given one out."""
    advance(0)
    if refiner.linear is None:
        answers = segment_box(image, box, networks.segmenter)
        return answers.consensus(box), float(answers.agreement(box).max())
    found = box_on_crop(image, box, refiner.linear.find, networks.features, MARGIN)
    if found is None:
        return box, 0.0
    agreement = float(iou(found, box))
    if agreement < AGAIN:
        second = box_on_crop(image, found, refiner.linear.find, networks.features)
        found = found if second is None else second
    return found, agreement


def tightened(image: Image, box: Floats, refiner: Refiner, networks: Networks) -> tuple[Floats, float]:
    """Return a box moved towards its outline, and their agreement. That is NaN without a refiner."""
    if not refiner.share:
        return box, np.nan
    tight, agreement = _outlined(
        image, padded(box, (1 / (1 + 2 * refiner.padding) - 1) / 2), refiner, networks
    )
    share = np.interp(agreement, AGREEMENT, (0, refiner.share))
    return clipped(box + share * (padded(tight, refiner.padding) - box), bounds(image)), agreement
