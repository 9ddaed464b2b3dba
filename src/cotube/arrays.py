"""Operations on maps and descriptors that every layer needs."""

from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from cotube.types import Floats, Image, Integers, Mask

Array = TypeVar("Array", bound=np.ndarray)

FLAT = 16
"""The range of levels within which a picture shows nothing."""
TEMPERATURE = 0.1
"""The drop in cosine that makes one patch e times less like another."""


def resized(image: Array, shape: Sequence[int] | NDArray) -> Array:
    """Scale an image or map to (H, W): by area when shrinking, else bilinearly."""
    shrinks = shape[0] * shape[1] < image.shape[0] * image.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return cv2.resize(image, (int(shape[1]), int(shape[0])), interpolation=method)  # type: ignore[return-value]


def fitted_shape(aspect: float, cells: float, least: int = 2) -> tuple[int, int]:
    """Return the rows and columns of a grid of about so many square cells, `aspect` times as wide as high."""
    rows = int(max(min(round((cells / aspect) ** 0.5), cells // least), least))
    return rows, max(round(cells / rows), least)


def pixel_grid(shape: Sequence[int]) -> Floats:
    """Return the (H, W, 2) x and y index of each pixel."""
    grid = np.empty((*shape[:2], 2), np.float32)
    grid[..., 0], grid[..., 1] = np.arange(shape[1]), np.arange(shape[0])[:, None]
    return grid


def border(shape: Sequence[int]) -> Mask:
    """Return the outermost ring of an (H, W) grid."""
    ring = np.ones(shape[:2], bool)
    ring[1:-1, 1:-1] = False
    return ring


def unit(vectors: NDArray) -> Floats:
    """Scale (..., D) vectors to length 1. A zero vector stays zero."""
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-12))


def softmax(logits: Floats) -> Floats:
    """Turn the last axis into shares that sum to 1."""
    shares = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return shares / shares.sum(axis=-1, keepdims=True)


def affinity(descriptors: Floats) -> Floats:
    """Return the (N, N) weights that average a map over the patches which look alike."""
    flat = descriptors.reshape(-1, descriptors.shape[-1])
    centred = unit(flat - flat.mean(axis=0))
    return softmax(centred @ centred.T / np.float32(TEMPERATURE))


def smoothed(values: Floats, descriptors: Floats) -> Floats:
    """Average an (h, w) map half and half with its mean over the patches that look alike."""
    alike = (affinity(descriptors) @ values.ravel()).reshape(values.shape)
    return np.asarray((values + alike) / 2, np.float32)


def grown(mask: Mask) -> Mask:
    """Add the neighbours of each cell of an (h, w) mask, diagonal ones too."""
    return cv2.dilate(mask.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0


def sigmoid(log_odds: NDArray) -> Floats:
    """Turn log odds into probabilities."""
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2), np.float32)


def kmeans(points: Floats, count: int) -> Integers:
    """Assign (N, D) points to at most `count` clusters, numbered without gaps, alike on every call."""
    if count <= 1 or len(points) <= count:
        return np.arange(len(points)) if count > 1 else np.zeros(len(points), np.int64)
    cv2.setRNGSeed(0)
    rounds = (cv2.TERM_CRITERIA_MAX_ITER, 8, 0.0)
    points = np.ascontiguousarray(points, np.float32)
    _, labels, _ = cv2.kmeans(points, count, np.empty(0), rounds, 1, cv2.KMEANS_PP_CENTERS)
    return np.unique(labels.ravel(), return_inverse=True)[1]


def cropped(image: Array, region: NDArray, shape: Sequence[int] | None = None) -> Array:
    """Return a region of an image, whose sides are whole pixels, scaled to (H, W) if that is given."""
    x1, y1, x2, y2 = region.astype(int)
    return resized(image[y1:y2, x1:x2], shape) if shape else image[y1:y2, x1:x2]  # type: ignore[return-value]


def compressed(image: Image) -> Image:
    """Encode a picture as JPEG, from which `decompressed` gets the same channel order back."""
    return np.asarray(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 92])[1])


def decompressed(jpeg: Image) -> Image:
    """Undo `compressed`."""
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def is_flat(image: Image) -> bool:
    """Tell whether a picture shows nothing, as a camera's first black frames do."""
    return all(np.ptp(channel) < FLAT for channel in cv2.split(image))


def without_specks(mask: Mask, share: float) -> Mask:
    """Drop the pieces of a mask that are smaller than a share of the largest."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    sizes = np.append(0, stats[1:, cv2.CC_STAT_AREA])
    return (sizes >= max(share * sizes.max(), 1))[labels.astype(np.intp)]
