"""The tokens and votes of a picture at one scale, kept up to date as the picture changes."""

from itertools import pairwise, product

import cv2
import numpy as np

from cotube.arrays import fitted_shape, grown, resized
from cotube.boxes import coverage
from cotube.method.detector.head import AXES, Head, Projection, Votes
from cotube.method.detector.samples import mean_colour
from cotube.method.detector.scales import UNTILED
from cotube.networks.backbone import PATCH, Layers
from cotube.types import Floats, Image, Mask

TILE = 20
"""The side, in patches, of the parts that go through the backbone. Its cost for each patch grows with it."""
LEAST_GRID = 12
"""A narrower picture is padded, as the crops that the head was fitted to were."""
CHANGE = 12
"""Grey levels by which a quarter of a patch must differ, for it to be described again."""
CONTEXT = 4
"""With the patches that changed, the backbone sees their neighbours and one in so many rows and columns."""
MOSTLY = 0.75
"""The share of a tile from which it sees all of it."""


class Grid:
    def __init__(self, scale: float, layers: Layers, projection: Projection, head: Head) -> None:
        self._scale, self._layers, self._projection, self._head = scale, layers, projection, head
        self._seen: Image | None = None

    def update(self, image: Image, known: Floats) -> bool:
        """Take in a picture, and tell whether anything changed.

        Args:
            known: (K, 4) objects in fractions, each of which is described whole if any of it changed.
        """
        rows, columns = shape = fitted_shape(image.shape[1] / image.shape[0], self._scale)
        scaled = resized(image, np.multiply(shape, PATCH))
        small = resized(scaled, np.multiply(shape, 2))
        if self._seen is None:
            self._seen, stale = small, np.ones(shape, bool)
            self.features = np.empty((*shape, sum(AXES)), np.float32)
            self.votes = Votes(
                np.empty(rows * columns, np.float32), np.empty((rows * columns, 4), np.float32)
            )
        else:
            stale = cv2.absdiff(small, self._seen).reshape(rows, 2, columns, -1).max(axis=(1, 3)) > CHANGE
            if not stale.any():
                return False
            objects = [coverage(box[None], shape) > 0 for box in known]
            stale = grown(np.any([stale, *(one for one in objects if stale[one].any())], axis=0))
        self._describe(scaled, stale, self._seen, small)
        patches = np.flatnonzero(grown(grown(stale)))
        self.votes.heat[patches], self.votes.boxes[patches] = self._head(self.features, patches)
        return True

    def _describe(self, scaled: Image, stale: Mask, seen: Image, small: Image) -> None:
        margins = [(n // 2, n - n // 2) for n in np.maximum(LEAST_GRID - np.array(stale.shape), 0).tolist()]
        pixels = (PATCH * side for pair in margins for side in pair)
        scaled = cv2.copyMakeBorder(scaled, *pixels, cv2.BORDER_CONSTANT, value=mean_colour(scaled))  # type: ignore
        wanted, origin = np.pad(stale, margins), np.array(margins)[:, 0]
        shown = grown(wanted)
        shown[1::CONTEXT, 1::CONTEXT] = True
        side = max(wanted.shape) if self._scale <= UNTILED else TILE
        for (y1, y2), (x1, x2) in product(*(_runs(cells, side) for cells in wanted.shape)):
            if not wanted[y1:y2, x1:x2].any():
                continue
            y, x = max(y1 - 1, 0), max(x1 - 1, 0)
            own = shown[y : y2 + 1, x : x2 + 1]
            own = own | (own.mean() > MOSTLY)
            tokens = self._layers(scaled[PATCH * y : PATCH * (y2 + 1), PATCH * x : PATCH * (x2 + 1)], own)
            places = np.argwhere(own) + np.array([y, x])
            kept = wanted[tuple(places.T)] & ((places >= [y1, x1]) & (places < [y2, x2])).all(axis=1)
            self.features[tuple((places[kept] - origin).T)] = self._projection(tokens[kept])
        np.copyto(seen, small, where=stale.repeat(2, axis=0).repeat(2, axis=1)[..., None])


def _runs(cells: int, side: int) -> list[tuple[int, int]]:
    count = max(-(-(cells - 2) // side), 1)
    return list(pairwise(np.linspace(0, cells, count + 1).round().astype(int).tolist()))
