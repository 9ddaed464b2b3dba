"""The head: from each patch's tokens and its neighbours' to a vote for a box."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from cotube.arrays import pixel_grid, sigmoid
from cotube.boxes import around, centre, extent
from cotube.types import Floats, Integers

AXES = (32, 96, 96, 64)
"""The principal components that are kept of each layer's tokens."""
NEAR = (8, 24, 16, 0)
"""How many of those a patch also sees of its eight neighbours."""
FAR = (0, 0, 12, 0)
"""The same, of the eight that lie two patches away."""
SPREAD = 0.19
"""Of the heat around a box's centre, as a share of its width and height."""
USUAL_SIDE, LEAST_SIDE = 3.0, 1.5
"""In patches. Sizes are predicted against the first, and offsets against at least the second."""


class Votes(NamedTuple):
    """What N patches say."""

    heat: Floats
    """(N,) how near each is to the centre of an object, from 0 to 1."""
    boxes: Floats
    """(N, 4) in patches."""


@dataclass(frozen=True, eq=False)
class Projection:
    """Reduces the backbone's tokens to the directions in which one label's pictures vary."""

    mean: Floats
    """(4, D)"""
    axes: Floats
    """(D, sum of AXES), layer by layer."""

    def __call__(self, tokens: Floats) -> Floats:
        """Reduce (..., 4, D) tokens."""
        flat = tokens.reshape(-1, *self.mean.shape) - self.mean
        parts = [flat[:, layer] @ own for layer, own in enumerate(np.hsplit(self.axes, np.cumsum(AXES)[:-1]))]
        return np.hstack(parts).reshape(*tokens.shape[:-2], -1)


@dataclass(frozen=True, eq=False)
class Head:
    """One hidden layer, which gives the heat, the offset to the centre, and the log width and height."""

    hidden_weights: Floats
    hidden_bias: Floats
    weights: Floats
    bias: Floats

    def hidden(self, inputs: Floats) -> Floats:
        return np.maximum(inputs @ self.hidden_weights + self.hidden_bias, 0)

    def __call__(self, features: Floats, patches: Integers) -> Votes:
        """Let some patches of an (h, w, F) grid of projected tokens vote. They are numbered row by row."""
        outputs = self.hidden(Inputs(features[None])[patches]) @ self.weights + self.bias
        sides = USUAL_SIDE * np.exp(outputs[:, 3:].clip(-5, 5))
        centres = patch_centres(features.shape)[patches] + outputs[:, 1:3] * np.maximum(sides, LEAST_SIDE) / 2
        return Votes(sigmoid(outputs[:, 0]), around(centres, sides))


class Inputs:
    """The head's input for any patches of (B, h, w, F) grids, which are numbered row by row."""

    def __init__(self, features: np.ndarray) -> None:
        starts = np.cumsum([0, *AXES[:-1]])
        near, far = (
            features[
                ..., np.concatenate([start + np.arange(n) for start, n in zip(starts, own, strict=True)])
            ]
            for own in (NEAR, FAR)
        )
        self._own, self._near, self._far = (x.reshape(-1, x.shape[-1]).copy() for x in (features, near, far))
        self._rings = [_ring(*features.shape[1:3], distance) for distance in (1, 2)]

    def __getitem__(self, patches: Integers) -> Floats:
        within = patches % len(self._rings[0])
        near, far = (
            values[(patches - within)[:, None] + ring[within]].reshape(len(patches), -1)
            for values, ring in zip((self._near, self._far), self._rings, strict=True)
        )
        return np.concatenate([self._own[patches], near, far], axis=1, dtype=np.float32)


INPUTS = sum(AXES) + 8 * sum(NEAR) + 8 * sum(FAR)


@cache
def _ring(rows: int, columns: int, distance: int) -> Integers:
    steps = np.delete(np.indices((3, 3)).reshape(2, -1) - 1, 4, axis=1) * distance
    places = np.indices((rows, columns)).reshape(2, -1, 1) + steps[:, None]
    return np.asarray(np.ravel_multi_index(tuple(places), (rows, columns), mode="clip"))


def patch_centres(grid: tuple[int, ...]) -> Floats:
    """Return the (h * w, 2) centres of a grid's patches."""
    return pixel_grid(grid).reshape(-1, 2) + 0.5


def spreads(boxes: Floats) -> Floats:
    """Return the (K, 2) standard deviations of the heat of boxes. A tiny one still warms its own patch."""
    return np.maximum(extent(boxes) * SPREAD, 0.45)


def wanted_outputs(boxes: Floats, grid: tuple[int, int]) -> tuple[Floats, Floats]:
    """Return the (N, 5) heat and regression targets for (K, 4) boxes, and each patch's (N,) weight.

    The weights of an object's patches grow only with the root of their number, so that small ones count too.
    """
    places = patch_centres(grid)
    if not len(boxes):
        return np.zeros((len(places), 5), np.float32), np.zeros(len(places), np.float32)
    bells = np.exp(-0.5 * (((places[:, None] - centre(boxes)) / spreads(boxes)) ** 2).sum(axis=2))
    owner = bells.argmax(axis=1)
    bells /= np.maximum(bells.max(axis=0), 0.3)
    heat, own = bells[np.arange(len(places)), owner], boxes[owner]
    offsets = (centre(own) - places) / np.maximum(extent(own), LEAST_SIDE) * 2
    targets = np.column_stack([heat, offsets, np.log(np.maximum(extent(own), 0.2) / USUAL_SIDE)])
    weights = (heat > 0.08) * np.sqrt(heat / np.sqrt(np.maximum(bells.sum(axis=0), 1))[owner])
    return targets.astype(np.float32), weights.astype(np.float32)
