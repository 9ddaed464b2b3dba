"""Near-duplicate and blank frames, judged on small grey images of the whole frame and of the object."""

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from cotube.arrays import cropped, is_flat
from cotube.boxes import extent, iou, padded, twice
from cotube.method.segmentation.prompts import whole_pixels
from cotube.types import Floats, Image
from cotube.video import Frame

LONG_SIDE = 480
"""Of the grey image from which regions are cut."""
THUMBNAIL = (16, 16)
"""Coarse enough for noise, compression and a shake of a pixel to average out."""
REMEMBERED = 32
"""Kept frames to compare with, so that a scene that returns to an earlier state is not new."""
SAME_PLACE = 0.5
"""The IoU below which an object has moved, however faint it is."""


@dataclass(frozen=True, eq=False)
class Look:
    grey: Image
    scene: Image
    boxes: Floats
    """In pixels of `grey`."""


def look_at(frame: Frame, region: Floats, boxes: Floats) -> Look:
    """Describe a region of a frame, with (K, 4) boxes in it."""
    scale = min(1, LONG_SIDE / float(extent(region).max()))
    width, height = (math.ceil(side * scale) for side in extent(region).tolist())
    grey = frame.grey((width, height), region)
    return Look(grey, _thumbnail(grey), (boxes - twice(region[:2])) * np.float32(scale))


def look_into(crop: Image) -> Look:
    """Describe a crop, whatever its size."""
    grey = _thumbnail(np.asarray(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), np.uint8))
    return Look(grey, grey, np.empty((0, 4), np.float32))


def is_blank(image: Image, box: Floats) -> bool:
    """Tell whether a box and what lies around it are nearly of one shade."""
    return is_flat(cropped(image, whole_pixels(padded(box, 0.5), image)))


class Novelty:
    """Tells which frames of a series differ from those that it has let through."""

    def __init__(self, min_change: float) -> None:
        self._levels = min_change * 255
        self._kept: deque[Look] = deque(maxlen=REMEMBERED)

    def admit(self, look: Look, *, regardless: bool = False) -> bool:
        """Tell whether to keep a frame, and remember it if so."""
        if not self._levels:
            return True
        if not regardless and any(self._same(look, kept) for kept in reversed(self._kept)):
            return False
        self._kept.append(look)
        return True

    def _same(self, new: Look, old: Look) -> bool:
        if new.grey.shape != old.grey.shape or len(new.boxes) != len(old.boxes):
            return False
        if self._differ(new.scene, old.scene):
            return False
        if len(new.boxes) and iou(new.boxes[:, None], old.boxes).max(axis=1).min() < SAME_PLACE:
            return False
        # The same region of both frames, so that a box that jitters on a still object changes nothing.
        for x1, y1, x2, y2 in new.boxes.tolist():
            region = np.s_[int(y1) : math.ceil(y2), int(x1) : math.ceil(x2)]
            if self._differ(_thumbnail(new.grey[region]), _thumbnail(old.grey[region])):
                return False
        return True

    def _differ(self, first: Image, second: Image) -> bool:
        return cv2.norm(first, second, cv2.NORM_L1) >= self._levels * first.size


def _thumbnail(grey: Image) -> Image:
    return np.asarray(cv2.resize(grey, THUMBNAIL, interpolation=cv2.INTER_AREA), dtype=np.uint8)
