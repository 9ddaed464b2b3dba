"""Carry boxes from frame to frame by the optical flow of a few points."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from cotube.boxes import centre, extent
from cotube.types import Floats, Image

_LATTICE = np.indices((3, 3)).reshape(2, -1).T - 1.0
POINTS = np.vstack([0.22 * _LATTICE, 0.8 * _LATTICE[_LATTICE.any(axis=1)]])
"""From a box's centre, in its width and height: nine on the object, and eight around it."""
ROUNDS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.03)


def carried(greys: Sequence[Image], boxes: Floats) -> tuple[Floats, Floats]:
    """Return the (K, T - 1, 2) paths of the first picture's (K, 4) boxes, and those of their surroundings."""
    paths = np.zeros((2, len(boxes), len(greys), 2), np.float32)
    points = (centre(boxes)[:, None] + POINTS * extent(boxes)[:, None]).astype(np.float32)
    for index, pair in enumerate(pairwise(greys) if len(boxes) else (), 1):
        start = (points + paths[0, :, index - 1, None]).reshape(-1, 2)
        end = cv2.calcOpticalFlowPyrLK(
            *pair, start, np.empty(0), winSize=(9, 9), maxLevel=3, criteria=ROUNDS
        )[0]
        parts = np.split((end - start).reshape(points.shape), [len(_LATTICE)], axis=1)
        paths[:, :, index] = paths[:, :, index - 1] + [np.median(part, axis=1) for part in parts]
    return paths[0, :, 1:], paths[1, :, 1:]
