"""The features by which the paper's preset scores a box. `benchmarks/fit_confidence.py` weighs them."""

from collections.abc import Mapping

import numpy as np
import scipy

from cotube.boxes import area, coverage, extent, iou, mask_box, padded, size
from cotube.types import Floats, Mask

FEATURES = (
    "the mask fills its box",
    "the box holds the mask",
    "the cues inside it",
    "the cues around it",
    "the cues agree on its extent",
    "it is at the edge",
    "log size",
)
WINDOW = 61
"""The frames over which features are averaged."""


def mask_features(cues: Mapping[str, Floats], mask: Mask, box: Floats) -> Floats:
    """Measure `FEATURES` on a keyframe, given its (h, w) cues, its mask, and the box in fractions."""
    mean = np.mean(list(cues.values()), axis=0)
    within = coverage(box[None], mean.shape)
    ring = coverage(padded(box, 0.3).clip(0, 1)[None], mean.shape) - within
    masked = np.sum(coverage(box[None], mask.shape) * mask)
    features = [
        masked / (area(box) * mask.size + 1),
        masked / mask.sum(),
        *(np.sum(mean * part) / (part.sum() + 0.1) for part in (within, ring)),
        np.mean([iou(mask_box(cue >= cue.max() / 2), box) for cue in cues.values()]),
        np.mean(np.abs(box - [0, 0, 1, 1]) < 0.01),
        np.log(size(box) + 0.01),
    ]
    return np.array(features, np.float32)


def track_features(features: Floats, boxes: Floats) -> dict[str, np.ndarray]:
    """Name the (T, F) features of a track's frames, each blended with its mean on the frames around."""
    sizes = np.log(np.maximum(extent(boxes), 1))
    unusual = np.abs(sizes - scipy.ndimage.median_filter(sizes, (WINDOW, 1), mode="nearest")).sum(axis=1)
    own = np.column_stack([features, unusual])
    own = (own + scipy.ndimage.uniform_filter1d(own, WINDOW, axis=0, mode="nearest")) / 2
    return dict(zip((*FEATURES, "its size is unusual"), own.T, strict=True))
