"""Which frames of a video are worth showing: as thumbnails, and to be corrected."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from cotube.doubts import doubt
from cotube.types import ASSUMED_RATE, Floats, Result, Video

Spot = tuple[int, float]
"""A frame, and how much it deserves a look."""

MOST_SPOTS = 24
THUMBNAILS = 6


def spot_gap(video: Video) -> int:
    """Return how many frames on each side of a spot count as the same place: a second's, or less."""
    return min(round(video.fps or ASSUMED_RATE), video.frame_count // MOST_SPOTS)


def doubtful_spots(result: Result, video: Video, hinted: Collection[int]) -> list[Spot]:
    """Return where a correction would teach most, the best first, away from the frames with a full hint."""
    weights, gap = doubt(result, video), spot_gap(video)
    for frame in hinted:
        weights[max(frame - gap, 0) : frame + gap + 1] = 0
    return peaks(weights, gap)


def peaks(weights: Floats, gap: int) -> list[Spot]:
    """Return the heaviest frames in turn, no two within `gap` of each other, and none that weighs nothing."""
    spots: list[Spot] = []
    left = weights.copy()
    while len(spots) < MOST_SPOTS and left[frame := int(np.argmax(left))] > 0:
        spots.append((frame, round(float(left[frame]), 4)))
        left[max(frame - gap, 0) : frame + gap + 1] = 0
    return spots


def thumbnail_frames(frame_count: int, telling: Sequence[int], quality: Mapping[int, float]) -> list[int]:
    """Spread thumbnails over the `telling` frames, and move the nearest to the frame of lowest quality."""
    frames = _spread(telling, THUMBNAILS)
    if quality:
        worst = min(quality, key=quality.__getitem__)
        frames.remove(min(frames, key=lambda frame: abs(frame - worst)))
        frames.append(worst)
    others = [frame for frame in _spread(range(frame_count), THUMBNAILS) if frame not in frames]
    return sorted(frames + _spread(others, THUMBNAILS - len(frames)))


def _spread(frames: Sequence[int], count: int) -> list[int]:
    count = min(count, len(frames))
    return [frames[(2 * index + 1) * len(frames) // (2 * count)] for index in range(count)]
