"""How much each pixel differs from the background, at the footage's own resolution."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cotube.arrays import fitted_shape, resized
from cotube.types import Floats, Image

NOISE = 5.0
"""Grey levels that count as no change, where the background is perfectly steady."""
CLEAR = 3.0
"""How many times its usual deviation a pixel must differ by, to reach one half."""
SLACK = np.ones((3, 3), np.uint8)
"""A pixel may match any of these around it, since no camera is quite still."""
CORNERS, FEWEST_CORNERS = 300, 12
STEADINESS_PIXELS = 320 * 180
MOVING = 0.2
"""The steadiness up to which a camera moves, and has no background of its own."""


@dataclass(frozen=True, eq=False)
class Background:
    """What a fixed camera usually shows."""

    median: Image
    deviation: Floats
    """(H, W)"""

    @classmethod
    def of(cls, images: Sequence[Image]) -> "Background":
        median = _median(images)
        deviation = _median([_largest(cv2.absdiff(_levelled(image, median), median)) for image in images])
        return cls(median, np.asarray(cv2.blur(deviation.astype(np.float32), (5, 5))))

    def change(self, image: Image) -> Floats:
        """Return an (H, W) map from 0 to 1."""
        return _scaled(_difference(_levelled(image, self.median), self.median), self.deviation)


def steadiness(greys: Sequence[Image]) -> float:
    """Return how fixed a camera is: the share of one grey picture's corners that stay put in the others."""
    shape = fitted_shape(greys[0].shape[1] / greys[0].shape[0], STEADINESS_PIXELS, least=16)
    greys = [resized(grey, shape) for grey in greys]
    middle = greys.pop(len(greys) // 2)
    if (corners := _corners(middle)) is None or not greys:
        return float(bool(greys))
    moved = [cv2.calcOpticalFlowPyrLK(middle, grey, corners, np.empty(0), maxLevel=1)[0] for grey in greys]
    return float(np.mean(np.linalg.norm(np.subtract(moved, corners), axis=-1) < 1))


def _corners(grey: np.ndarray) -> np.ndarray | None:
    return cv2.goodFeaturesToTrack(grey, CORNERS, 0.002, max(grey.shape) / 30)


def aligned_change(image: Image, neighbours: Sequence[Image]) -> Floats:
    """Return how much a picture differs from most of its aligned neighbours, from 0 to 1."""
    if not neighbours:
        return np.zeros(image.shape[:2], np.float32)
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    corners = _corners(grey)
    differences = [
        _difference(image, _aligned(_levelled(other, image), image, grey, corners)) for other in neighbours
    ]
    difference = np.sort(differences, axis=0)[(len(neighbours) - 1) // 2]
    return _scaled(difference, cv2.blur(difference, [max(grey.shape) // 4 + 1] * 2))


def _aligned(other: Image, image: Image, grey: np.ndarray, corners: np.ndarray | None) -> Image:
    """Warp a neighbour onto a picture by a homography. What it lacks is taken from the picture."""
    if corners is None or len(corners) < FEWEST_CORNERS:
        return other
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        grey, cv2.cvtColor(other, cv2.COLOR_RGB2GRAY), corners, np.empty(0), maxLevel=4
    )
    if found.sum() < FEWEST_CORNERS:
        return other
    camera, _ = cv2.findHomography(moved[found > 0], corners[found > 0], cv2.RANSAC, 1.5)
    if camera is None:
        return other
    return np.asarray(
        cv2.warpPerspective(other, camera, grey.shape[::-1], image.copy(), borderMode=cv2.BORDER_TRANSPARENT)
    )


def _median(images: Sequence[Image]) -> Image:
    return np.sort(np.stack(images, axis=-1), kind="stable")[..., len(images) // 2].copy()


def _largest(channels: np.ndarray) -> Image:
    return np.maximum.reduce(cv2.split(channels))


def _levelled(image: Image, reference: Image) -> Image:
    """Undo a change of exposure."""
    gain = np.median((reference[::8, ::8] + 8.0) / (image[::8, ::8] + 8.0))
    return np.asarray(cv2.convertScaleAbs(image, alpha=float(gain), beta=8 * float(gain - 1)))


def _difference(image: Image, reference: Image) -> Floats:
    above, below = (
        cv2.subtract(image, cv2.dilate(reference, SLACK)),
        cv2.subtract(cv2.erode(reference, SLACK), image),
    )
    return np.asarray(cv2.blur(_largest(cv2.max(above, below)).astype(np.float32), (3, 3)))


def _scaled(difference: Floats, deviation: np.ndarray) -> Floats:
    odds = (difference / (CLEAR * deviation + NOISE)) ** 2
    return np.asarray(odds / (1 + odds), np.float32)
