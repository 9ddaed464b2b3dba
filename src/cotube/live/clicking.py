"""Box the object at a point, with the segmenter."""

import numpy as np

from cotube.arrays import cropped
from cotube.boxes import area, around, bounds, extent, size
from cotube.method.segmentation.prompts import answers, segment_box, whole_pixels
from cotube.networks.segmenter import Segmenter
from cotube.types import Floats, Image

CROPS = (1, 0.4, 0.15)
"""The sides of the crops around the point, as shares of the picture's longer side."""
SMALLEST_CROP = 64
CUT_OFF = 0.02
"""A box this near to a side of its crop, as a share of the crop, may go on beyond it."""
FILLING = 0.9
"""A box with more of the picture than this is the background."""
UNUSUAL = 0.15
"""What an e-fold difference from the usual size costs, in the segmenter's quality."""


def box_at(image: Image, point: Floats, usual: float | None, segmenter: Segmenter) -> Floats | None:
    """Return the box of the object at a (2,) point, or None if there is only background.

    A point may mean a part, an object or a group, at any size. So the segmenter is asked on crops of several
    sizes, and its surest whole answer is taken.

    Args:
        usual: The size of the label's other boxes, if there are any.
    """
    whole, candidates = bounds(image), []
    for side in {max(share * whole.max(), SMALLEST_CROP) for share in CROPS}:
        middle = np.clip(point, np.minimum(side, whole[2:]) / 2, whole[2:] - np.minimum(side, whole[2:]) / 2)
        region = whole_pixels(around(middle, np.array([side, side])), image)
        prompter = segmenter(cropped(image, region, (segmenter.side,) * 2))
        found = answers(prompter, region, [(point - region[:2]) / extent(region)])
        for box, quality in zip(found.boxes, found.quality.tolist(), strict=True):
            is_cut = ((np.abs(box - region) < CUT_OFF * side) & (region != whole)).any()
            if 0 < area(box) < FILLING * area(whole) and not is_cut:
                candidates.append((quality - (UNUSUAL * abs(np.log(size(box) / usual)) if usual else 0), box))
    if not candidates:
        return None
    _, best = max(candidates, key=lambda candidate: candidate[0])
    return segment_box(image, best, segmenter).consensus(best)
