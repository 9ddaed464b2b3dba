"""Map grey of more than 8 bits, of which thermal cameras and microscopes use a narrow range, to 8 bits."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from cotube.types import Image

SAMPLED_FRAMES = 32
CORE = (1, 99)
"""The percentiles of each sampled frame that are never clipped."""
REACH = 3
"""How many times its own width the range may reach past the core, for a small bright or dark object."""
WHITES = (1, 255, 4095, 65535)
"""Footage of one flat value has no range. Its white is the first of these that is enough."""


class Levels(NamedTuple):
    """The samples that are shown as black and as white."""

    black: float
    white: float

    def apply(self, grey: NDArray) -> Image:
        """Convert (H, W) samples. Those that are not numbers become black."""
        scaled = (grey.astype(np.float32) - self.black) * (255 / (self.white - self.black))
        return np.rint(np.nan_to_num(scaled, copy=False).clip(0, 255)).astype(np.uint8)


def measure(frames: Iterable[NDArray]) -> Levels:
    """Find the range of some (H, W) frames, which neither stuck pixels nor blank frames widen."""
    ranges = np.array([found for frame in frames if (found := _range(frame))] or [(0.0,) * 4])
    varied = ranges[:, 3] > ranges[:, 0]
    ranges = ranges[varied] if varied.any() else ranges
    (black, low), (high, white) = ranges[:, :2].min(axis=0), ranges[:, 2:].max(axis=0)
    if high > low:
        black, white = max(black, low - REACH * (high - low)), min(white, high + REACH * (high - low))
    if white > black:
        return Levels(float(black), float(white))
    return Levels(0.0, next((float(usual) for usual in WHITES if white <= usual), float(white)))


def _range(frame: NDArray) -> tuple[float, float, float, float] | None:
    """The darkest patch, the two ends of the core, and the brightest patch."""
    grey = frame.astype(np.float32)
    known = np.isfinite(grey)
    if not known.any():
        return None
    low, high = np.percentile(grey[known], CORE).tolist()
    grey[~known] = low
    patches = cv2.medianBlur(grey, 3)[1:-1, 1:-1]
    return float(patches.min(initial=low)), low, high, float(patches.max(initial=high))
