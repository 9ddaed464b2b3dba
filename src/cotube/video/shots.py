"""Compare two frames: has anything changed, and is there a cut between them?"""

import cv2
import numpy as np

from cotube.arrays import pixel_grid
from cotube.types import Floats, Image

THUMBNAIL = (80, 48)
"""The size of the grey frames that this module compares."""
CHANGE = 10
"""Grey levels by which a thumbnail's pixel must differ. Sensor noise averages out well below it."""
SAME_SHOT = 0.38
"""The least correlation of detail between aligned neighbours in one shot."""
LEAST_OVERLAP = 0.5
FLAT = 1.0
"""The variance of detail below which a frame has too little to align."""


def has_changed(before: Image, after: Image) -> bool:
    """Tell whether any part of two thumbnails differs by more than noise."""
    return bool(cv2.norm(before, after, cv2.NORM_INF) > CHANGE)


def changed_pixels(before: Image, after: Image) -> int:
    """Count where two thumbnails differ by more than noise."""
    return int(np.count_nonzero(cv2.absdiff(before, after) > CHANGE))


def continuity(before: Image, after: Image) -> float:
    """Correlate the detail of two thumbnails, aligned by flow or by a fast pan: near 1 within a shot."""
    detail, other = fine_detail(before), fine_detail(after)
    if (unaligned := _correlation(detail, other)) > SAME_SHOT:
        return unaligned
    shift = np.array(cv2.phaseCorrelate(detail, other)[0], np.float32)
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(0)
    # Flow that is free at every pixel can make any two pictures agree.
    flow = cv2.blur(search.calc(before, after, np.empty(0)), (15, 15))
    return max(_aligned_correlation(detail, other, step) for step in (np.asarray(flow), shift))


def _aligned_correlation(first: Floats, second: Floats, step: np.ndarray) -> float:
    source = pixel_grid(first.shape) + step
    shared = ((source >= 0) & (source <= np.subtract(THUMBNAIL, 1))).all(axis=2)
    aligned = cv2.remap(second, source[..., 0], source[..., 1], cv2.INTER_LINEAR)
    return _correlation(first[shared], np.asarray(aligned)[shared]) if shared.mean() > LEAST_OVERLAP else 0.0


def is_cut(before: Image, after: Image) -> bool:
    """Tell whether two consecutive thumbnails belong to different shots."""
    differs_widely = np.count_nonzero(cv2.absdiff(before, after) > CHANGE // 3) >= before.size / 2
    return bool(differs_widely and continuity(before, after) < SAME_SHOT)


def fine_detail(image: Image) -> Floats:
    """Return a thumbnail without its noise and its lighting."""
    levels = image.astype(np.float32)
    return np.asarray(cv2.blur(levels, (2, 2)) - cv2.blur(levels, (10, 10)))


def _correlation(first: Floats, second: Floats) -> float:
    energy = (np.mean(first**2) + FLAT) * (np.mean(second**2) + FLAT)
    return float((np.mean(first * second) + FLAT) / np.sqrt(energy))
