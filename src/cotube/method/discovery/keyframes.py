"""Divide a stream of frames into segments, and keep the keyframes of each."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from cotube.types import Floats, Image
from cotube.video import Frame
from cotube.video.resampling import halve
from cotube.video.shots import THUMBNAIL, changed_pixels, has_changed, is_cut

GREY_PIXELS = 256 * 144
KEYFRAME_MARGIN = 2.5
"""Keyframes are held with this many times the pixels needed, since bars may still be cropped off."""
MOST_KEYFRAMES = 40
MOST_FRAMES = 1200
USUAL_RATE = 24.0
HIGHEST_RATE = 250.0
"""A higher rate is more often a container's clock than the camera's."""
SUDDEN = 3, 8
"""How many times the usual pixels of a thumbnail must change, and how many more, for a visit to begin."""


@dataclass(eq=False)
class Keyframe:
    number: int
    image: Image
    grey: Image
    neighbours: list[Image]
    """The grey frames just before and after it."""


@dataclass(eq=False)
class Scan:
    """Frames of one shot, few enough to be held and fused together."""

    first: Image
    """The first frame's thumbnail."""
    last: Image
    times: list[float] = field(default_factory=list)
    changed: list[bool] = field(default_factory=list)
    """Whether each frame differs from the last of which that is true."""
    steps: deque[int] = field(default_factory=lambda: deque(maxlen=9))
    """The thumbnail's pixels that changed in each of the latest frames."""
    keyframes: list[Keyframe] = field(default_factory=list)


def displayed_aspect(frame: Frame) -> float:
    """Return a frame's width over its height, as a player shows it."""
    return frame.size[0] * frame.pixel_aspect / frame.size[1]


def frame_rate(times: "list[float] | np.ndarray") -> float:
    """Return the mean frames a second, within believable bounds, or the usual rate without times."""
    seconds = (times[-1] - times[0]) / max(len(times) - 1, 1) if len(times) else 0
    believable = seconds > 1 / HIGHEST_RATE
    return float(np.clip(1 / seconds, 0.2 * USUAL_RATE, 2.5 * USUAL_RATE)) if believable else USUAL_RATE


def frames_apart(spacing: int, times: "list[float] | np.ndarray") -> int:
    """Convert a spacing at 24 frames a second to one that lasts about as long at the rate of `times`."""
    return max(round(spacing * (frame_rate(times) / USUAL_RATE)), 1)


def scan(frames: Iterable[Frame], spacing: int, pixels: int, region: Floats) -> Iterator[Scan]:
    """Yield consecutive stretches. A keyframe is due once the picture has changed, and on a sudden change.

    Args:
        spacing: The usual distance between keyframes, at 24 frames a second.
        pixels: The size that keyframes will be described at.
        region: The part of the frames to look at.
    """
    scanned: Scan | None = None
    recent: deque[Frame] = deque(maxlen=2)
    described = noted = np.empty(0, np.uint8)

    def grey(frame: Frame) -> Image:
        return frame.grey(frame.grid(region, GREY_PIXELS), region)

    def keep(scanned: Scan) -> None:
        nonlocal described
        frame = recent[-1]
        image = frame.rgb(frame.grid(region, round(KEYFRAME_MARGIN * pixels)), region)
        before = [grey(recent[0])] if len(scanned.times) > 1 else []
        scanned.keyframes.append(Keyframe(len(scanned.times) - 1, image, grey(frame), before))
        described = scanned.last

    def overdue(scanned: Scan, share: float) -> bool:
        numbers, usual = [key.number for key in scanned.keyframes[-2:]], frames_apart(spacing, scanned.times)
        if numbers[-1] - numbers[0] > 1.5 * usual:  # The first change after stillness shows only a nose.
            share /= 3
        waited = len(scanned.times) - 1 - numbers[-1]
        return waited >= share * usual and has_changed(described, scanned.last)

    def finished(scanned: Scan) -> Scan:
        if overdue(scanned, 0.6):
            keep(scanned)
        return scanned

    for frame in frames:
        small = halve(fine := frame.grey((2 * THUMBNAIL[0], 2 * THUMBNAIL[1]), region))
        if scanned is None:
            scanned = Scan(small, small)
        elif (cut := is_cut(scanned.last, small)) or len(scanned.times) >= MOST_FRAMES or _is_full(scanned):
            yield finished(scanned) if cut else scanned
            scanned = Scan(small, small)
        else:
            scanned.steps.append(changed_pixels(scanned.last, small))
        recent.append(frame)
        scanned.last = small
        scanned.changed.append(not scanned.times or has_changed(noted, fine))
        noted = fine if scanned.changed[-1] else noted
        scanned.times.append(np.nan if frame.time is None else frame.time)
        if scanned.keyframes and len(scanned.keyframes[-1].neighbours) < 2:
            scanned.keyframes[-1].neighbours.append(grey(frame))
        if not scanned.keyframes or overdue(scanned, 1.0) or _is_sudden(scanned):
            keep(scanned)
    if scanned is not None:
        yield finished(scanned)


def _is_sudden(scanned: Scan) -> bool:
    """Whether a part of a quiet picture has just changed, as in a time lapse or a burst of photos."""
    *earlier, step = scanned.steps
    usual = sorted(earlier)[2 * len(earlier) // 3] if earlier else np.inf
    return bool(SUDDEN[0] * usual + SUDDEN[1] < step < scanned.last.size / 2)


def _is_full(scanned: Scan) -> bool:
    return len(scanned.keyframes) >= MOST_KEYFRAMES and len(scanned.keyframes[-1].neighbours) == 2
