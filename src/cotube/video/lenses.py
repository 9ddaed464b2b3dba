"""The black corners around the round picture of a fisheye lens, a telescope or an endoscope."""

from collections.abc import Sequence

import cv2
import numpy as np
import scipy

from cotube.arrays import resized
from cotube.types import Image, Mask
from cotube.video.bars import BLACK

LEAST_DIAMETER = 0.8
"""As a share of the frame's shorter side. A smaller disc is an object in the dark."""
ROUND = 0.95
"""The least IoU of the lit part with a disc."""


def round_picture(greys: Sequence[Image]) -> Mask | None:
    """Return the disc that holds the picture of some (H, W) frames, if all around it stays black."""
    lit = np.max(greys, axis=0) > BLACK
    if lit[[0, 0, -1, -1], [0, -1, 0, -1]].any() or not lit.any():
        return None
    hull = cv2.convexHull(np.argwhere(lit)[:, ::-1].astype(np.int32))
    (x, y), radius = cv2.minEnclosingCircle(hull)
    rows, columns = np.indices(lit.shape)
    distance = np.hypot(columns - x, rows - y)
    within = distance <= radius
    if 2 * radius < LEAST_DIAMETER * min(lit.shape) or within.mean() > ROUND:
        return None
    is_round = cv2.contourArea(hull) > ROUND * within.sum() and lit[within].mean() > 0.5
    return distance < radius - 2 if is_round else None


def without_rim(image: Image, disc: Mask | None) -> Image:
    """Fill the corners with a blur of the picture beside them, so that the rim is no object's edge."""
    if disc is None:
        return image
    nearest = scipy.ndimage.distance_transform_edt(~disc, return_distances=False, return_indices=True)
    filling = resized(cv2.GaussianBlur(resized(image, disc.shape)[tuple(nearest)], (0, 0), 3), image.shape)
    shown = resized(disc.astype(np.float32), image.shape) > 0.99
    return np.where(shown.T, image.T, filling.T).T.copy()
