"""Divide a stream of frames into passages, and keep the keyframes of each."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from cotube.arrays import fitted_shape
from cotube.types import Image
from cotube.video import Frame
from cotube.video.shots import THUMBNAIL, has_changed, is_cut

GREY_PIXELS = 256 * 144
KEYFRAME_MARGIN = 2.5
"""Keyframes are held with this many times the pixels needed, since bars may still be cropped off."""
MOST_KEYFRAMES = 40
MOST_FRAMES = 1200
USUAL_RATE = 24.0


@dataclass(eq=False)
class Keyframe:
    number: int
    image: Image
    grey: Image
    neighbours: list[Image]
    """The grey frames just before and after it."""


@dataclass(eq=False)
class Footage:
    """Frames of one shot, few enough to be held and fused together."""

    starts_shot: bool
    first: Image
    """The first frame's thumbnail."""
    last: Image
    times: list[float] = field(default_factory=list)
    lost: list[bool] = field(default_factory=list)
    packets: list[int] = field(default_factory=list)
    changed: list[bool] = field(default_factory=list)
    """Whether each frame differs from the last one that did."""
    keyframes: list[Keyframe] = field(default_factory=list)


def displayed_aspect(frame: Frame) -> float:
    """Return a frame's width over its height, as a player shows it."""
    return frame.size[0] * frame.pixel_aspect / frame.size[1]


def frames_apart(spacing: int, times: "list[float] | np.ndarray") -> int:
    """Convert a spacing at 24 frames a second to one that lasts about as long at the rate of `times`."""
    seconds = (times[-1] - times[0]) / max(len(times) - 1, 1)
    rate = 1 / seconds if seconds > 0 else USUAL_RATE
    return max(round(spacing * float(np.clip(rate / USUAL_RATE, 0.2, 2.5))), 1)


def scan(frames: Iterable[Frame], spacing: int, pixels: int) -> Iterator[Footage]:
    """Yield consecutive stretches of footage. A keyframe is due only once the picture has changed.

    Args:
        spacing: The least distance between keyframes, at 24 frames a second.
        pixels: The size that keyframes will be described at.
    """
    footage: Footage | None = None
    recent: deque[Frame] = deque(maxlen=2)
    described = shown = np.empty(0, np.uint8)

    def keep(footage: Footage) -> None:
        nonlocal described
        frame = recent[-1]
        size = fitted_shape(displayed_aspect(frame), KEYFRAME_MARGIN * pixels)[::-1]
        before = [_grey(recent[0])] if len(footage.times) > 1 else []
        footage.keyframes.append(Keyframe(len(footage.times) - 1, frame.rgb(size), _grey(frame), before))
        described = footage.last

    def overdue(footage: Footage, share: float) -> bool:
        numbers, usual = [key.number for key in footage.keyframes[-2:]], frames_apart(spacing, footage.times)
        if numbers[-1] - numbers[0] > 1.5 * usual:  # The first change after stillness shows only a nose.
            share /= 3
        waited = len(footage.times) - 1 - numbers[-1]
        return waited >= share * usual and has_changed(described, footage.last)

    def finished(footage: Footage) -> Footage:
        if overdue(footage, 0.6):
            keep(footage)
        return footage

    for frame in frames:
        small = frame.grey(THUMBNAIL)
        if footage is None:
            footage = Footage(False, small, small)
        elif cut := is_cut(footage.last, small):
            yield finished(footage)
            footage = Footage(cut, small, small)
        elif len(footage.times) >= MOST_FRAMES or _is_full(footage):
            yield footage
            footage = Footage(False, small, small)
        recent.append(frame)
        footage.changed.append(not footage.times or has_changed(shown, small))
        footage.last, shown = small, small if footage.changed[-1] else shown
        footage.times.append(np.nan if frame.time is None else frame.time)
        footage.lost.append(frame.lost)
        footage.packets.append(frame.packet)
        if footage.keyframes and len(footage.keyframes[-1].neighbours) < 2:
            footage.keyframes[-1].neighbours.append(_grey(frame))
        if not footage.keyframes or overdue(footage, 1.0):
            keep(footage)
    if footage is not None:
        yield finished(footage)


def _grey(frame: Frame) -> Image:
    return frame.grey(fitted_shape(displayed_aspect(frame), GREY_PIXELS)[::-1])


def _is_full(footage: Footage) -> bool:
    return len(footage.keyframes) >= MOST_KEYFRAMES and len(footage.keyframes[-1].neighbours) == 2
