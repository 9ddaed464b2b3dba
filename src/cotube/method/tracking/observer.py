"""Detect on one frame, and tighten the boxes that need it most."""

from dataclasses import replace

import cv2
import numpy as np

from cotube.arrays import cropped
from cotube.boxes import bounds, iou, padded, size, to_fractions
from cotube.method.detector.detection import Detections, Detector, Model
from cotube.method.networks import Networks
from cotube.method.segmentation.prompts import whole_pixels
from cotube.method.tracking.observations import BANDS, Observed
from cotube.method.tracking.pictures import picture, to_frame
from cotube.method.tracking.refinement import tightened
from cotube.types import Floats, Image
from cotube.video import Frame

WORTH_REFINING = 0.3
"""The least score."""
UNMOVED = 0.92
"""The IoU with an instance's last tightened box, above which a detection needs no tightening."""
FIRST_LOOK = 4
"""How many times the usual number are tightened on a first frame, which may be a photo."""


class Observer:
    """A picture that has not changed gets the same answer at no cost."""

    def __init__(self, model: Model, networks: Networks, region: Floats, refined: int, steps: int) -> None:
        self.model, self._detector, self._networks = model, Detector(model, networks.layers), networks
        self._region, self._refined, self._steps = region, refined, steps
        self._last: Detections | None = None

    def __call__(self, number: int, frame: Frame) -> Observed:
        image = picture(frame, self._region)
        if (found := self._detector(image)) is not self._last:
            self._answer = self._observed(image, found)
            self._last = found
        own = self._answer[np.arange(len(found.boxes))]
        return replace(own, frames=own.frames + number)

    def _observed(self, image: Image, found: Detections) -> Observed:
        own = Observed.bare(0, to_frame(found.boxes, self._region, image), found.scores, self._steps)
        contrasts = self._detector.contrasts(to_fractions(found.boxes, bounds(image)))
        own.measure("contrast")[:], own.measure("salience")[:] = contrasts.T
        for row, box in enumerate(padded(found.boxes, [-0.25, -0.05])):
            bands = cropped(image, whole_pixels(box, image), (BANDS, 1))
            own.colours[row] = cv2.cvtColor(bands, cv2.COLOR_RGB2LAB).ravel()
        for row in self._due(found):
            box, own.measure("agreement")[row] = tightened(
                image, found.boxes[row], self.model.refiner, self._networks
            )
            self._tightened[row] = box
            own.tightening[row] = to_frame(box, self._region, image) - own.boxes[row]
        return replace(own, appearance=found.appearance)

    def _due(self, found: Detections) -> np.ndarray:
        """Let the instances take turns, the large and sure ones more often. Each box inherits its wait."""
        waits, earlier = np.full(len(found.boxes), 3.0), np.zeros_like(found.boxes)
        if self._last and len(self._last.boxes):
            overlaps = iou(padded(found.boxes, 0.5)[:, None], padded(self._last.boxes, 0.5))
            known, nearest = overlaps.max(axis=1) > 0.2, overlaps.argmax(axis=1)
            waits[known], earlier[known] = self._waits[nearest[known]] + 1, self._tightened[nearest[known]]
        urgency = waits * found.scores * np.sqrt(size(found.boxes))
        urgency *= (found.scores >= WORTH_REFINING) & ((iou(found.boxes, earlier) < UNMOVED) | (waits > 4))
        due = np.argsort(-urgency, kind="stable")[: self._refined * (1 if self._last else FIRST_LOOK)]
        due = due[urgency[due] > 0]
        waits[due] = 0
        self._waits: np.ndarray = waits
        self._tightened: Floats = earlier
        return due
