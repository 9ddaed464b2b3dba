"""Crop and scale in one step, quickly and without aliasing."""

from math import ceil

import cv2
import numpy as np
from numpy.typing import NDArray

from cotube.types import Size

Region = tuple[float, float, float, float]
"""`x1, y1, x2, y2`."""
WHOLE: Region = (0.0, 0.0, 1.0, 1.0)
MAX_STEP = 1.5
"""Linear interpolation aliases when it shrinks by more than this."""


def resample(pixels: NDArray, part: Region, size: Size) -> NDArray:
    """Return a new array of `size` that shows a part of (H, W) or (H, W, C) pixels.

    Args:
        part: Fractions of the width and height, which need not fall on whole pixels.
            The border is repeated where the part reaches past it.
    """
    height, width = pixels.shape[:2]
    x1, y1, x2, y2 = part[0] * width, part[1] * height, part[2] * width, part[3] * height
    margin = ceil(max((x2 - x1) / size[0], (y2 - y1) / size[1]))
    left, top = min(max(int(x1) - margin, 0), width - 1), min(max(int(y1) - margin, 0), height - 1)
    pixels = pixels[top : max(ceil(y2), top) + margin, left : max(ceil(x2), left) + margin]
    x, y, across, down = x1 - left, y1 - top, x2 - x1, y2 - y1

    # OpenCV vectorises area averaging only for a factor of exactly two. So halve, interpolate to twice
    # the size, and halve once more.
    while min(across / size[0], down / size[1]) >= 2 * MAX_STEP and min(pixels.shape[:2]) >= 2:
        pixels = halve(pixels)
        x, y, across, down = x / 2, y / 2, across / 2, down / 2
    fine = size
    if round(across) > size[0] or round(down) > size[1]:
        fine = (_fine_length(across, size[0]), _fine_length(down, size[1]))
    if (x, y, down, across) == (0, 0, *pixels.shape[:2]):
        pixels = cv2.resize(pixels, fine, interpolation=cv2.INTER_LINEAR)
    else:
        step_x, step_y = across / fine[0], down / fine[1]
        matrix = np.array([[step_x, 0, x + (step_x - 1) / 2], [0, step_y, y + (step_y - 1) / 2]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        pixels = cv2.warpAffine(pixels, matrix, fine, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return pixels if fine == size else cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def within(pixels: NDArray, window: Region, part: Region) -> tuple[NDArray, Region]:
    """Return the pixels that a window touches, and where a part of that window lies in them."""
    if window == WHOLE:
        return pixels, part
    sides = np.array(pixels.shape[1::-1])
    corners = (np.reshape(window, (2, 2)) * sides).round(3)
    first, last = np.floor(corners[0]).astype(int), np.ceil(corners[1]).astype(int)
    inner = (corners[0] - first + np.reshape(part, (2, 2)) * (corners[1] - corners[0])) / (last - first)
    return pixels[first[1] : last[1], first[0] : last[0]], tuple(inner.ravel().tolist())


def _fine_length(source: float, target: int) -> int:
    return target * max(ceil(source / target / MAX_STEP), 2)


def halve(pixels: NDArray) -> NDArray:
    """Average blocks of two by two pixels. An odd last row or column is dropped."""
    height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
    return cv2.resize(pixels[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
