"""Masks as polygons, which have no holes in COCO, and only one piece in YOLO."""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from cotube.formats.exchange import Outline
from cotube.types import Floats, Mask

TOLERANCE = 0.7
"""How far a polygon may stray from its mask, in the mask's cells."""


def traced(mask: Mask) -> Outline:
    """Return a polygon for each piece of an (h, w) mask, in its cells. A slit leads to each hole."""
    contours, links = cv2.findContours(mask.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rings: dict[int, list[Floats]] = {}
    for index, contour in enumerate(contours):
        ring, parent = cv2.approxPolyDP(contour, TOLERANCE, True)[:, 0], int(links[0, index, 3])
        if len(ring) > 2 and (parent < 0 or parent in rings):
            rings.setdefault(index if parent < 0 else parent, []).append((ring + 0.5).astype(np.float32))
    return tuple(map(joined, rings.values()))


def joined(polygons: Sequence[Floats]) -> Floats:
    """Make one polygon of several, by paths of no width between their nearest corners."""

    def join(first: Floats, second: Floats) -> Floats:
        distances = np.square(first[:, None] - second).sum(axis=-1)
        here, there = divmod(int(distances.argmin()), len(second))
        return np.concatenate([first[: here + 1], second[there:], second[: there + 1], first[here:]])

    return reduce(join, polygons)
