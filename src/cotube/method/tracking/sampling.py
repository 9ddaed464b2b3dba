"""Run the detector on as few of a segment's frames as its motion allows, and follow the boxes between."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import scipy

from cotube.arrays import resized
from cotube.boxes import area, bounds, extent, iou, padded, size, twice
from cotube.method.cues.change import MOVING, Background, steadiness
from cotube.method.discovery.keyframes import USUAL_RATE
from cotube.method.segmentation.prompts import whole_pixels
from cotube.method.tracking.observations import Observations, Observed
from cotube.method.tracking.pictures import to_picture
from cotube.method.tracking.propagation import carried
from cotube.runtime.job import advance
from cotube.types import Floats, Image, Mask
from cotube.video import Frame

SURE, FAINT = 0.5, 0.3
"""The scores from which a detection must have a counterpart on the next frame, and explains a change."""
STEADY, ROOM = 0.5, 0.25
"""The least IoU with that counterpart, once both are padded by this share."""
MOST_UNSTEADY = 0.34
"""The share of the sure detections that may lack one, before the frame half-way is looked at too."""
SURPRISE = 25, 0.002
"""The grey levels, and the share of the picture, by which a frame must differ from the two looked at."""
BACKGROUND_FRAMES = 11


class Moment(NamedTuple):
    number: int
    frame: Frame
    grey: Image


def spacing_for(most: int, rate: float) -> int:
    """Return the frames between detections."""
    return min(max(round(most * rate / USUAL_RATE), 3), most)


class Sampler:
    """Looks at both ends of a segment, at one frame in every `spacing`, and at more where much changes."""

    def __init__(
        self,
        observers: Mapping[str, Callable[[int, Frame], Observed]],
        region: Floats,
        spacing: int,
        pixels: int,
    ) -> None:
        self._observers, self._region, self._spacing, self._pixels = observers, region, spacing, pixels
        self._seen: dict[int, dict[str, Observed]] = {}
        self._greys: dict[int, Image] = {}

    def run(self, start: int, changed: Mask, frame_at: Callable[[int], Frame]) -> dict[str, Observations]:
        """Return what each observer finds. Where the picture stands still, no frame is asked for."""
        active = scipy.ndimage.binary_closing(changed, np.ones(self._spacing)) | changed
        held: list[Moment] = []
        for index, number in enumerate(range(start, start + len(changed))):
            advance()
            ends_a_run = index + 1 == len(active) or active[index] != active[index + 1]
            if active[index]:
                frame = frame_at(index)
                held.append(
                    Moment(number, frame, frame.grey(frame.grid(self._region, self._pixels), self._region))
                )
            elif ends_a_run:
                held = [held[-1]._replace(number=number)]
            if ends_a_run or not self._seen or len(held) > self._spacing:
                self._look(held)
                held = held[-1:]
        return self._gathered()

    def _look(self, stretch: Sequence[Moment]) -> None:
        first, last = stretch[0], stretch[-1]
        if last.number not in self._seen:
            self._seen[last.number] = {
                name: one(last.number, last.frame) for name, one in self._observers.items()
            }
            self._greys[last.number] = resized(last.grey, [-(-side // 2) for side in last.grey.shape])
        if len(stretch) == 1:
            return
        for found in self._seen[first.number].values():
            self._carry(found, [one.grey for one in stretch])
        if len(stretch) > 2:
            before, after = (self._seen[one.number].values() for one in (first, last))
            middle = len(stretch) // 2 if any(map(_unsteady, before, after)) else self._surprise(stretch)
            if middle:
                self._look(stretch[: middle + 1])
                self._look(stretch[middle:])

    def _carry(self, found: Observed, greys: Sequence[Image]) -> None:
        scale = extent(self._region) / bounds(greys[0])[2:]
        own, around = (scale * one for one in carried(greys, to_picture(found.boxes, self._region, greys[0])))
        found.paths[:] = own[:, np.arange(found.paths.shape[1]).clip(max=own.shape[1] - 1)]
        found.measure("motion")[:] = np.hypot(*(own - around)[:, -1].T) / size(found.boxes) / own.shape[1]

    def _surprise(self, stretch: Sequence[Moment]) -> int:
        """Return the index of a frame with something that neither end shows, as in a time lapse, or 0."""
        first, *between, last = (one.grey for one in stretch)
        settled = cv2.absdiff(first, last) < SURPRISE[0] / 2
        if settled.mean() < 0.8:
            return 0
        for one, other in zip(*(self._seen[stretch[end].number].values() for end in (0, -1)), strict=True):
            settled &= ~(self._covered(one, first) | self._covered(other, first))
        odd = (((cv2.absdiff(grey, first) > SURPRISE[0]) & settled).astype(np.uint8) for grey in between)
        shares = [cv2.erode(one, np.ones((3, 3), np.uint8)).mean() for one in odd]
        return int(np.argmax(shares)) + 1 if max(shares) > SURPRISE[1] else 0

    def _covered(self, found: Observed, grey: Image) -> Mask:
        covered = np.zeros(grey.shape, bool)
        for box in padded(to_picture(found.boxes[found.scores >= FAINT], self._region, grey), ROOM):
            x1, y1, x2, y2 = whole_pixels(box, grey).astype(int)
            covered[y1:y2, x1:x2] = True
        return covered

    def _gathered(self) -> dict[str, Observations]:
        """Add what the background says of each box, now that it is known."""
        frames = np.array(sorted(self._seen))
        spread = np.searchsorted(frames, np.linspace(frames[0], frames[-1], BACKGROUND_FRAMES))
        usual = [self._greys[number] for number in frames[spread].tolist()]
        steady = steadiness(usual[::2]) if len(frames) > 1 else 0.0
        background = Background.of(usual) if steady > MOVING else None
        parts: dict[str, list[Observations]] = {name: [] for name in self._observers}
        for number in frames.tolist():
            grey = self._greys[number]
            change = background.change(grey) if background else np.zeros(grey.shape, np.float32)
            for name, found in self._seen[number].items():
                boxes = to_picture(found.boxes, self._region, grey)
                found.measure("steadiness")[:] = steady
                found.measure("change inside")[:], found.measure("change around")[:] = _means(change, boxes)
                left = cv2.erode(
                    ((change > 0.5) & ~self._covered(found, grey)).astype(np.uint8), np.ones((2, 2))
                )
                parts[name].append(
                    Observations(
                        np.array([number]),
                        found,
                        np.array([left.mean() * area(self._region) if background else np.nan]),
                    )
                )
        return {name: Observations.joined(own) for name, own in parts.items()}


def _means(values: Floats, boxes: Floats) -> tuple[Floats, Floats]:
    """Return a map's mean in each box, and in a ring around it."""
    sums = cv2.integral(values)
    totals = []
    for own in boxes, padded(boxes, ROOM) + np.array([-1, -1, 1, 1]):
        x1, y1, x2, y2 = np.rint(own).clip(0, twice(values.shape[::-1])).astype(int).T
        totals.append(
            np.array([sums[y2, x2] - sums[y1, x2] - sums[y2, x1] + sums[y1, x1], (x2 - x1) * (y2 - y1)])
        )
    inner, ring = (total / np.maximum(count, 1) for total, count in (totals[0], totals[1] - totals[0]))
    return inner, ring


def _unsteady(before: Observed, after: Observed) -> bool:
    still, moved = (
        padded(boxes[:, None], ROOM) for boxes in (before.boxes, before.boxes + twice(before.paths[:, -1]))
    )
    overlaps = np.maximum(*(iou(boxes, padded(after.boxes, ROOM)) for boxes in (still, moved)))
    best = np.append(
        overlaps.max(axis=1, initial=0)[before.scores >= SURE],
        overlaps.max(axis=0, initial=0)[after.scores >= SURE],
    )
    return bool(np.sum(best < STEADY) > MOST_UNSTEADY * len(best))
