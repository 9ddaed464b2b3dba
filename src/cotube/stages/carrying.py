"""Fill in the frames between two close looks, by carrying their masks along the optical flow."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import cv2
import numpy as np

from cotube.arrays import displaced, fitted_shape, reframed
from cotube.boxes import enclosing, extent, from_fractions, mask_box
from cotube.cues.motion import flow
from cotube.method.levels import level_proposals, without_specks
from cotube.stages.sightings import Look, Sighting
from cotube.types import Floats, Image
from cotube.video import Frame

FLOW_PIXELS = 112 * 112
SWERVE = 0.7
"""How far flow is believed where it leaves the straight line."""


def crop(frame: Frame, region: Floats, cells: int, cell: int = 1) -> Image:
    """Show a region of a frame, in its displayed shape, as about so many square cells of `cell` pixels."""
    width, height = extent(region)
    rows, columns = fitted_shape(width * frame.pixel_aspect / height, cells, least=4)
    x1, y1, x2, y2 = region.tolist()
    return frame.rgb((columns * cell, rows * cell), (x1, y1, x2, y2))


def sightings_between(
    frames: Sequence[tuple[int, Frame]], before: Look | None, after: Look | None
) -> dict[int, Sighting | None]:
    """Return what can be said of the inner frames, from the looks at the first and the last."""
    if not (seen := [look for look in (before, after) if look]):
        return {}
    region = enclosing(*(look.region for look in seen))
    crops = (crop(frame, region, FLOW_PIXELS) for _, frame in frames)
    greys = [np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8) for image in crops]
    steps = [flow(earlier, later) for earlier, later in pairwise(greys)]
    numbers = [number for number, _ in frames]
    if before and after:
        return dict(zip(numbers[1:-1], _bridge(before, after, region, steps), strict=True))
    # The instance came or went, at a guess half-way.
    look, order, reach = seen[0], 1 if before else -1, len(steps) // 2
    # Negating a flow where it lands gives the flow back, at a fraction of the cost of searching for it.
    steps = [-displaced(step, -step) for step in steps] if before else steps[::-1]
    found = [level_proposals(mask, region) for mask in _carried(look, region, steps[:reach])[1:]]
    return {
        number: Sighting(proposals, look.sighting.signs) if proposals else None
        for number, proposals in zip(numbers[::order][1:], found, strict=False)
    }


def _bridge(before: Look, after: Look, region: Floats, steps: Sequence[Floats]) -> list[Sighting]:
    """Go in a straight line from look to look, but for the swerves that the later one's mask makes.

    Flow loses thin limbs, so the carried boxes themselves would shrink between every two looks.
    """
    shares = np.linspace(0, 1, len(steps) + 1, dtype=np.float32)

    def line(first: Floats, last: Floats) -> Floats:
        return first + np.multiply.outer(shares, last - first)

    boxes = line(before.sighting.proposals.boxes, after.sighting.proposals.boxes)
    masks = [mask > 0.5 for mask in _carried(after, region, steps[::-1])[::-1]]
    if all(mask.any() for mask in masks):
        path = from_fractions(np.array([mask_box(without_specks(mask)) for mask in masks]), region)
        boxes += SWERVE * (path - line(path[0], path[-1]))[:, None]
    signs = line(before.sighting.signs, after.sighting.signs)
    return [
        Sighting(replace(after.sighting.proposals, boxes=boxes[index]), signs[index])
        for index in range(1, len(steps))
    ]


def _carried(look: Look, region: Floats, steps: Sequence[Floats]) -> list[Floats]:
    """Return the look's mask over the region, as it is and after each step."""
    return list(
        accumulate(steps, displaced, initial=reframed(look.probability, look.region, region, steps[0].shape))
    )
