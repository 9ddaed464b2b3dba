"""Follow one instance between keyframes: a close look every few frames, and flow in between."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import cv2
import numpy as np

from cotube.arrays import fitted_shape, grown, pixel_grid, reframed
from cotube.boxes import (
    area,
    centre,
    clipped,
    enclosing,
    extent,
    interpolated,
    iou,
    to_fractions,
)
from cotube.cues.features import Features
from cotube.cues.motion import flow
from cotube.method.confidence import mask_signs
from cotube.method.levels import level_proposals
from cotube.method.recognition import Finder
from cotube.method.refine import snap_to_colours
from cotube.stages.sightings import Sighting, Trail
from cotube.types import Floats, Image
from cotube.video import Frame

MARGIN = 0.2
"""Room around the expected box, as a share of its size. The backbone needs to see some background."""
SEARCH_MARGIN = 0.8
LEAST_SIDE = 0.1
"""The smallest region, as a share of the frame's size."""
FLOW_PIXELS = 112 * 112
USUAL_DRIFT = 0.2
"""One minus the IoU between a box and its prediction, at the usual spacing."""
EASE = (0.5, 4.0)
PATIENCE = 2
"""Looks that may miss before the search stops, until a keyframe shows the instance again."""


@dataclass(frozen=True, eq=False)
class Look:
    """The instance, as a close look found it."""

    frame: int
    region: Floats
    probability: Floats
    """(H, W) over the region."""
    box: Floats
    signs: Floats


@dataclass(eq=False)
class Follower:
    features: Features
    patches: int
    picture: Floats
    """The part of the frame that is not bars."""
    anchors: dict[int, Floats]
    """The instance's box on the keyframes that show it."""
    finder: Finder
    carries: bool
    """Whether flow fills in the frames between looks."""
    trail: Trail = field(default_factory=Trail)
    ease: float = 1.0
    """How many usual spacings the next look can wait: more when the last one held no surprise."""
    _recent: list[Look] = field(default_factory=list)
    """The last few looks, since the instance was last missed."""
    _misses: int = PATIENCE

    @property
    def hopeful(self) -> bool:
        """Whether the instance was seen lately."""
        return self._misses < PATIENCE

    def pause(self, number: int) -> None:
        """Stop following from this frame on."""
        self.trail.frames.setdefault(number, None)
        self._recent, self._misses = [], PATIENCE

    def advance(self, frames: Sequence[tuple[int, Frame]]) -> None:
        """Look at the last of some frames, and fill in those since the first, which was looked at before."""
        number, frame = frames[-1]
        expected = self._expected(number)
        guided = bool(self._recent) or number in self.anchors
        look = self._look(number, frame, expected, MARGIN if guided else SEARCH_MARGIN)
        if look is not None and not guided:
            look = self._look(number, frame, [look.box], 2 * MARGIN)
        before = self._recent[-1] if self._recent and self._recent[-1].frame == frames[0][0] else None
        if self.carries:
            self._carry(frames, before, look)
        self.trail.frames[number] = _sighting(look.probability, look.region, look.signs) if look else None
        if look and before:
            drift = (1 - iou(look.box, self._onward(number))) * self.ease**-0.5
            self.ease = float(np.clip(USUAL_DRIFT / max(drift, 1e-3), *EASE))
        else:
            self.ease = 1.0
        self._recent = [*self._recent[-2:], look] if look else []
        self._misses = 0 if look else self._misses + 1

    def _onward(self, number: int) -> Floats:
        """Where the instance will be if it goes on as it went."""
        last, before = self._recent[-1], self._recent[-2:][0]
        pace = min((number - last.frame) / max(last.frame - before.frame, 1), 1.5)
        return last.box + np.tile(centre(last.box) - centre(before.box), 2) * pace

    def _expected(self, number: int) -> list[Floats]:
        """Where the instance may be: going on as it went, or heading for its next keyframe."""
        if not self._recent:
            return [interpolated(number, list(self.anchors), np.array(list(self.anchors.values())))]
        last = self._recent[-1]
        # A look that found only a part must not shrink the next one, which would then find only a part.
        lack = np.max([extent(look.box) for look in self._recent], axis=0) - extent(last.box)
        growth = np.concatenate([-lack, lack]) / 2
        expected = [self._onward(number) + growth]
        if (ahead := min((frame for frame in self.anchors if frame >= number), default=None)) is not None:
            ends = np.array([last.box + growth, self.anchors[ahead]])
            expected.append(interpolated(number, [last.frame, ahead], ends))
        return expected

    def _region(self, box: Floats, margin: float) -> Floats:
        half = extent(box) * (0.5 + margin / 2) + margin / 2 * area(box) ** 0.5
        half = np.maximum(half, LEAST_SIDE / 2 * area(self.picture) ** 0.5)
        middle = centre(clipped(box, self.picture))
        return clipped(np.concatenate([middle - half, middle + half]), self.picture)

    def _look(self, number: int, frame: Frame, expected: list[Floats], margin: float) -> Look | None:
        region = self._region(enclosing(*expected), margin)
        view = self.features.view(_crop(frame, region, self.patches, self.features.cell))
        reading = self.finder.find(view.descriptors, view.cues, to_fractions(np.array(expected), region))
        if reading is None:
            return None
        coarse, mask = reading
        own = coarse * (mask | (coarse <= 0.5) & grown(mask))
        probability = snap_to_colours(own, view.image)
        if (proposals := level_proposals(probability, region)) is None:
            return None
        signs = mask_signs(coarse, mask, to_fractions(proposals.boxes[0], region))
        return Look(number, region, probability, proposals.boxes[0], signs)

    def _carry(self, frames: Sequence[tuple[int, Frame]], before: Look | None, after: Look | None) -> None:
        """Warp the masks of the looks at each end to the frames between, weighted by nearness."""
        ends = [(look, index) for look, index in ((before, 0), (after, len(frames) - 1)) if look]
        if not ends or len(frames) < 3:
            return
        region = enclosing(*(look.region for look, _ in ends))
        greys = [_grey(_crop(frame, region, FLOW_PIXELS)) for _, frame in frames]
        shape, last = greys[0].shape, len(frames) - 1
        totals, shares = np.zeros((last + 1, *shape), np.float32), np.zeros(last + 1, np.float32)
        signs = np.zeros((last + 1, len(ends[0][0].signs)), np.float32)
        flows = [flow(earlier, later) for earlier, later in pairwise(greys)]
        for look, end in ends:
            carried, step = reframed(look.probability, look.region, region, shape), -1 if end else 1
            for index in range(end + step, last - end, step):
                if (share := 1 - abs(index - end) / last) < 0.5 and len(ends) == 1:
                    break
                source = pixel_grid(shape) + (flows[index] if end else _reversed(flows[index - 1]))
                carried = np.asarray(cv2.remap(carried, source[..., 0], source[..., 1], cv2.INTER_LINEAR))
                totals[index] += share * carried
                shares[index] += share
                signs[index] += share * look.signs
        for index in range(1, last):
            if shares[index]:
                sighting = _sighting(totals[index] / shares[index], region, signs[index] / shares[index])
                if sighting or len(ends) == 1:
                    self.trail.frames[frames[index][0]] = sighting


def _sighting(probability: Floats, region: Floats, signs: Floats) -> Sighting | None:
    proposals = level_proposals(probability, region)
    return Sighting(proposals, signs) if proposals else None


def _reversed(steps: Floats) -> Floats:
    """Approximate the flow back, at a fraction of the cost of searching for it."""
    source = pixel_grid(steps.shape) - steps
    return -np.asarray(cv2.remap(steps, source[..., 0], source[..., 1], cv2.INTER_LINEAR), np.float32)


def _grey(image: Image) -> Image:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def _crop(frame: Frame, region: Floats, cells: int, cell: int = 1) -> Image:
    width, height = extent(region)
    rows, columns = fitted_shape(width * frame.pixel_aspect / height, cells, least=4)
    x1, y1, x2, y2 = region.tolist()
    return frame.rgb((columns * cell, rows * cell), (x1, y1, x2, y2))
