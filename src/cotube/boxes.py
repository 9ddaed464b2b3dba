"""Geometry of `x1, y1, x2, y2` boxes. Leading axes broadcast."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def area(boxes: NDArray) -> NDArray:
    """Return the area of (..., 4) boxes, 0 for an inverted one."""
    return np.maximum(extent(boxes), 0).prod(axis=-1)


def intersection(first: NDArray, second: NDArray) -> NDArray:
    """Return the area that (..., 4) boxes share."""
    sides = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])
    return np.maximum(sides, 0).prod(axis=-1)


def iou(first: NDArray, second: NDArray) -> NDArray:
    """Return the intersection over union of (..., 4) boxes, 0 where both are empty."""
    shared = intersection(first, second)
    return shared / np.maximum(area(first) + area(second) - shared, 1e-12)


def centre(boxes: NDArray) -> NDArray:
    """Return the (..., 2) centres of (..., 4) boxes."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def extent(boxes: NDArray) -> NDArray:
    """Return the (..., 2) widths and heights of (..., 4) boxes."""
    return boxes[..., 2:] - boxes[..., :2]


def twice(pairs: ArrayLike) -> NDArray:
    """Repeat (..., 2) values for x and y, so that they apply to the four sides of a box."""
    return np.concatenate([pairs, pairs], axis=-1)


def enclosing(*boxes: NDArray) -> NDArray:
    """Return the smallest box around some (4,) boxes."""
    return np.concatenate([np.min(boxes, axis=0)[:2], np.max(boxes, axis=0)[2:]])


def clipped(boxes: NDArray, region: NDArray) -> NDArray:
    """Return the part of (..., 4) boxes that lies in a region."""
    return np.minimum(np.maximum(boxes, twice(region[:2])), twice(region[2:]))


def to_fractions(boxes: NDArray, region: NDArray) -> NDArray:
    """Express (..., 4) boxes in fractions of a region."""
    return (boxes - twice(region[:2])) / twice(extent(region))


def from_fractions(boxes: NDArray, region: NDArray) -> NDArray:
    """Undo `to_fractions`."""
    return boxes * twice(extent(region)) + twice(region[:2])


def mask_box(mask: NDArray) -> NDArray:
    """Return the box of an (H, W) mask that is not empty, in fractions of its size."""
    columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
    return np.array([columns[0], rows[0], columns[-1] + 1, rows[-1] + 1]) / twice(mask.shape[::-1])


def interpolated(wanted: ArrayLike, frames: ArrayLike, boxes: NDArray) -> NDArray:
    """Return boxes on the `wanted` frames, on straight lines between (T, 4) boxes and held at the ends."""
    return np.stack([np.interp(np.asarray(wanted), np.asarray(frames), side) for side in boxes.T], axis=-1)
