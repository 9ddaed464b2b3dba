"""Ask the segmenter about one place of a picture, and box its answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cotube.arrays import cropped, resized, without_specks
from cotube.boxes import (
    around,
    bounds,
    centre,
    clipped,
    extent,
    from_fractions,
    iou,
    mask_box,
    padded,
    size,
    to_fractions,
)
from cotube.networks.segmenter import Prompter, Segmenter
from cotube.types import Floats, Image, Mask

LOOSENESS = (0.0, 0.08, 0.16)
"""The paddings that a box is asked with. One that cuts the object off gets a mask that does too."""
CONTEXT = 0.5
"""The room on each side of a box in its crop, as a share of its size."""
SPECK = 0.02
SHARPNESS = 6
"""How strongly the better answers outweigh the others."""


@dataclass(frozen=True, eq=False)
class Answers:
    """K masks of one region."""

    region: Floats
    masks: Mask
    """(K, h, w)"""
    boxes: Floats
    """(K, 4), with no area for an empty mask."""
    quality: Floats
    """(K,) the IoU that the segmenter expects, times how little the mask depends on its threshold."""

    def agreement(self, box: Floats) -> Floats:
        """Return how well each mask bears a box out, from 0 to 1."""
        return self.quality * iou(self.boxes, box)

    def consensus(self, box: Floats) -> Floats:
        """Return the mean of the masks' boxes, weighted by their agreement with a box."""
        weights = np.append(self.agreement(box), 0.1) ** SHARPNESS
        return weights @ np.vstack([self.boxes, box]) / weights.sum()


def answers(prompter: Prompter, region: Floats, prompts: Sequence[Floats]) -> Answers:
    """Put boxes or points, in fractions of the region that the prompter shows, to the segmenter."""
    logits, quality = (np.concatenate(part) for part in zip(*prompter.each(prompts), strict=True))
    stability = (logits > 1).sum(axis=(1, 2)) / ((logits > -1).sum(axis=(1, 2)) + 1)
    masks = np.stack([without_specks(resized(one, np.multiply(one.shape, 2)) > 0, SPECK) for one in logits])
    boxes = from_fractions(np.array([mask_box(one) if one.any() else np.zeros(4) for one in masks]), region)
    return Answers(region, masks, boxes.astype(np.float32), (quality * stability).astype(np.float32))


def whole_pixels(region: Floats, image: Image) -> Floats:
    """Widen a region to whole pixels, at least one, and cut it to a picture."""
    whole = clipped(np.concatenate([np.floor(region[:2]), np.ceil(region[2:])]), bounds(image))
    start = np.minimum(whole[:2], bounds(image)[2:] - 1)
    return np.concatenate([start, np.maximum(whole[2:], start + 1)]).astype(np.float32)


def segment_box(image: Image, box: Floats, segmenter: Segmenter, points: Sequence[Floats] = ()) -> Answers:
    """Segment what a box holds, and what lies at any (2,) points in it, on a crop around it."""
    room = extent(box) + 2 * CONTEXT * size(box)
    region = whole_pixels(around(centre(box), np.maximum(room, room.max() / 1.5)), image)
    prompts = [to_fractions(padded(box, share), region).clip(0, 1) for share in LOOSENESS]
    prompts += [(point - region[:2]) / extent(region) for point in points]
    return answers(segmenter(cropped(image, region, (segmenter.side,) * 2)), region, prompts)
