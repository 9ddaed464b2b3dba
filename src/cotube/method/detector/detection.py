"""Find every instance of a label's object in a picture."""

from dataclasses import dataclass, fields
from functools import partial
from typing import Self

import numpy as np

from cotube.arrays import is_flat, unit
from cotube.boxes import bounds, clipped, extent, iou, padded, size, suppressed, twice
from cotube.method.detector.grids import Grid
from cotube.method.detector.head import AXES, Head, Projection, spreads
from cotube.method.detector.scales import size_range
from cotube.method.segmentation.crops import LinearModel
from cotube.networks.backbone import Layers
from cotube.types import Floats, Image

WARM, HOT = 0.04, 0.1
"""The heat from which a patch votes, and from which it can start a box."""
LEAST_SCORE = 0.15
AGREEING, OVERLAP, NESTING = 0.5, 0.45, 0.85
APPEARANCE = np.r_[: AXES[0] // 2, sum(AXES[:3]) : sum(AXES[:3]) + 16]
"""The features that tell individuals apart: of the first layer, which has colour, and of the last."""


@dataclass(frozen=True, eq=False)
class Refiner:
    """How a model's boxes are tightened."""

    linear: LinearModel | None
    """Outlines the object on a crop. Without one, the segmenter does."""
    padding: Floats
    """(2,) how far the taught boxes reach past that outline, as a share of its width and height."""
    share: float
    """How far a box moves to the outline's: from 0, where that misses the object's extent, to 1."""


@dataclass(frozen=True, eq=False)
class Model:
    """All that is learnt for one label."""

    scales: Floats
    depth: int
    """The backbone's layers that it reads."""
    projection: Projection
    head: Head
    refiner: Refiner
    taught: bool = False
    """Whether it was learnt from drawn boxes."""


@dataclass(frozen=True, eq=False)
class Detections:
    """K boxes."""

    boxes: Floats
    scores: Floats
    appearance: Floats
    """(K, 32), each of length 1."""

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


class Detector:
    """Runs a model on pictures of one size. Only what changed since the last picture is looked at again."""

    def __init__(self, model: Model, layers: Layers) -> None:
        self.model = model
        layers = partial(layers, depth=model.depth)
        self._grids = [Grid(float(scale), layers, model.projection, model.head) for scale in model.scales]
        self._last: Detections | None = None

    def __call__(self, image: Image) -> Detections:
        """Return the detections in a picture with square pixels, the best first."""
        known = self._last.boxes / twice(bounds(image)[2:]) if self._last else np.empty((0, 4), np.float32)
        if not sum(grid.update(image, known) for grid in self._grids) and self._last:
            return self._last
        columns = []
        for level, grid in enumerate(self._grids):
            heat, boxes = grid.votes
            low, high = size_range(self.model.scales, level)
            kept = np.flatnonzero((heat > WARM) & (size(boxes) > low) & (size(boxes) < high))
            heat, boxes = heat[kept], boxes[kept]
            shares = heat / (2 * np.pi * spreads(boxes).prod(axis=1))
            boxes = clipped(boxes * twice(bounds(image)[2:] / grid.features.shape[1::-1]), bounds(image))
            looks = grid.features.reshape(-1, sum(AXES))[kept][:, APPEARANCE]
            columns.append([boxes, heat, shares, np.full(len(kept), level), looks])
        found = _counted(*map(np.concatenate, zip(*columns, strict=True)))
        self._last = found[np.arange(0)] if len(found.boxes) and is_flat(image) else found
        return self._last

    def contrasts(self, boxes: Floats) -> Floats:
        """Return how unlike its (K, 2) near and far surroundings each box of the last picture is.

        The boxes are in fractions. The head has no say in this.
        """
        meaning = self._grids[0].features[..., -AXES[-1] :]
        sums = np.pad(meaning.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0), (0, 0)))
        sides = twice(meaning.shape[1::-1])

        def total(regions: Floats) -> Floats:
            x1, y1 = np.floor(regions[:, :2]).clip(0, sides[:2] - 1).astype(int).T
            x2, y2 = np.ceil(regions[:, 2:]).clip(1, sides[2:]).astype(int).T
            return sums[y2, x2] - sums[y1, x2] - sums[y2, x1] + sums[y1, x1]

        cells = boxes * sides
        core, own = unit(total(padded(cells, -0.25))), total(cells)
        near, far = total(padded(cells, 0.2) + np.array([-1, -1, 1, 1])) - own, sums[-1, -1] - own
        return np.column_stack([1 - (core * unit(other)).sum(axis=1) for other in (near, far)])


def _counted(boxes: Floats, heat: Floats, shares: Floats, levels: np.ndarray, looks: Floats) -> Detections:
    """Let the hottest vote take the mean of those that agree with it, again and again.

    A box's score joins its peak with its share of the heat that a whole object of its size would have.
    """
    free, rows = np.flatnonzero((extent(boxes) >= 1).all(axis=1)), []
    free = free[np.argsort(-heat[free], kind="stable")]
    while len(free) and heat[peak := free[0]] >= HOT:
        agreeing = free[iou(boxes[free], boxes[peak]) > AGREEING]
        weights = heat[agreeing] ** 2 / np.sum(heat[agreeing] ** 2)
        overlaps = iou(boxes[free], box := weights @ boxes[agreeing])
        own = free[overlaps > OVERLAP]
        mass = min(np.bincount(levels[own], shares[own], 1).max(), 1.2)
        rows.append([*box, min((heat[peak] * mass) ** 0.5, 1), *(weights @ looks[agreeing])])
        free = free[1:][overlaps[1:] <= OVERLAP - 0.05]
    table = np.array(rows, np.float32).reshape(-1, 5 + len(APPEARANCE))
    table = table[table[:, 4] >= LEAST_SCORE]
    table = table[suppressed(table[:, :4], table[:, 4], OVERLAP, NESTING)]
    return Detections(table[:, :4], table[:, 4], unit(table[:, 5:]))
