"""Estimate the chance that a box is right, from signs that need no truth.

The weights are a logistic regression on the development footage, which docs/accuracy.md describes.
"""

import numpy as np
import scipy

from cotube.arrays import sigmoid
from cotube.boxes import area, extent, iou, mask_box, twice
from cotube.types import Floats, Mask

WEIGHTS = {
    "the mask fills its box": 4.5,
    "refining kept the box": 6.1,
    "a lower threshold keeps the box": 5.6,
    "the mask runs off its picture": -2.9,
    "the size is unusual for the moment": -3.4,
}
CHOICE_WEIGHT = 4.3
PHOTO_WEIGHT = -1.5
BIAS = -9.2
FIT_WEIGHT, FIT_BIAS = 7.9, -1.6
"""Where a layout found the box, its fit alone says more than all other signs."""
MOMENT = 25
"""The sightings over which signs are averaged."""
INSET = 0.3
"""Cells by which refining usually moves a side inward."""


def mask_signs(probability: Floats, mask: Mask, refined: Floats, fit: float = np.nan) -> Floats:
    """Measure the first four signs of `WEIGHTS`, and append a layout's `fit`.

    Args:
        probability: An (h, w) map of the object.
        mask: (h, w) and not empty.
        refined: The box that was made of the mask, in fractions.
    """
    box, level = mask_box(mask), np.median(probability[mask]) / 3
    generous = scipy.ndimage.binary_propagation(mask, mask=mask | (probability > level))
    signs = [
        mask.mean() / area(box),
        iou(refined, box + INSET / twice(mask.shape[::-1]) * [1, 1, -1, -1]),
        iou(mask_box(generous), box),
        np.mean(box == [0, 0, 1, 1]),
        fit,
    ]
    return np.array(signs, np.float32)


def scores(signs: Floats, boxes: Floats, margins: Floats, *, photo: bool) -> Floats:
    """Return the chance that each of a track's (T, 4) boxes has an IoU above 0.5 with the object.

    Args:
        signs: (T, 5) from `mask_signs`.
        margins: (T,) the log odds that the right thing was chosen.
    """
    sizes = np.log(np.maximum(extent(boxes), 1))
    usual = scipy.ndimage.median_filter(sizes, (MOMENT, 1), mode="nearest")
    own = np.column_stack([signs[:, :-1], np.abs(sizes - usual).sum(axis=1)]) @ list(WEIGHTS.values())
    around = scipy.ndimage.uniform_filter1d(own, MOMENT, mode="nearest")
    odds = (own + around) / 2 - CHOICE_WEIGHT * np.logaddexp(0, -margins) + PHOTO_WEIGHT * photo + BIAS
    return sigmoid(np.where(np.isnan(signs[:, -1]), odds, FIT_WEIGHT * signs[:, -1] + FIT_BIAS))
