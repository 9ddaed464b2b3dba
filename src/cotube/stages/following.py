"""Follow one instance between keyframes: a close look every few frames, and flow in between."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cotube.arrays import grown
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
from cotube.config import LookConfig
from cotube.cues.features import Features
from cotube.method.confidence import mask_signs
from cotube.method.levels import level_proposals
from cotube.method.recognition import Finder
from cotube.method.refine import snap_to_colours
from cotube.stages.carrying import crop, sightings_between
from cotube.stages.sightings import Look, Sighting, Trail
from cotube.types import Floats
from cotube.video import Frame

SEARCH_MARGIN = 0.8
CUT_OFF = 0.35
"""A mask that runs along more than this share of a side of its look goes on beyond it."""
LEAST_SIDE = 0.1
"""The smallest region, as a share of the frame's size."""
USUAL_DRIFT = 0.2
"""One minus the IoU between a box and its prediction, at the usual spacing."""
EASE = (0.5, 4.0)
PATIENCE = 2
"""Looks that may miss before the search stops, until a keyframe shows the instance again."""


@dataclass(eq=False)
class Follower:
    features: Features
    config: LookConfig
    picture: Floats
    """The part of the frame that is not bars."""
    anchors: dict[int, Floats]
    """The instance's box on the keyframes that show it."""
    finder: Finder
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
        margin = self.config.margin
        guided = bool(self._recent) or number in self.anchors
        look = self._look(number, frame, self._expected(number), margin if guided else SEARCH_MARGIN)
        if look and not guided:
            look = self._look(number, frame, [look.box], 3 * margin)
        elif look and (beyond := self._overflow(look)).any():
            look = self._look(number, frame, [look.box + beyond], margin) or look
        before = self._recent[-1] if self._recent and self._recent[-1].frame == frames[0][0] else None
        if self.config.flow and len(frames) > 2:
            self.trail.frames |= sightings_between(frames, before, look)
        self.trail.frames[number] = look.sighting if look else None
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

    def _overflow(self, look: Look) -> Floats:
        """Guess how far the instance reaches past each side of a look that cut it off."""
        mask = look.probability > 0.5
        shares = np.array([side.mean() for side in (mask[:, 0], mask[0], mask[:, -1], mask[-1])])
        cut_off = (shares > CUT_OFF) & (np.abs(look.region - self.picture) > 1)
        return cut_off * np.tile(extent(look.box), 2) * [-1, -1, 1, 1] / 4

    def _region(self, box: Floats, margin: float) -> Floats:
        half = extent(box) * (0.5 + margin / 2) + margin / 2 * area(box) ** 0.5
        half = np.maximum(half, LEAST_SIDE / 2 * area(self.picture) ** 0.5)
        middle = centre(clipped(box, self.picture))
        return clipped(np.concatenate([middle - half, middle + half]), self.picture)

    def _look(self, number: int, frame: Frame, expected: list[Floats], margin: float) -> Look | None:
        region = self._region(enclosing(*expected), margin)
        view = self.features.view(crop(frame, region, self.config.patches, self.features.cell))
        reading = self.finder.find(view.descriptors, view.cues, to_fractions(np.array(expected), region))
        if reading is None:
            return None
        coarse, mask, fit = reading
        own = coarse * (mask | (coarse <= 0.5) & grown(mask))
        probability = snap_to_colours(own, view.image, zoom=float(len(view.image) / extent(region)[1]))
        if (proposals := level_proposals(probability, region)) is None:
            return None
        signs = mask_signs(coarse, mask, to_fractions(proposals.boxes[0], region), fit)
        return Look(number, region, probability, Sighting(proposals, signs))
