"""Tell a folder of unrelated photos from the frames of a video."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cotube.errors import VideoError
from cotube.video.frame import Frame
from cotube.video.images import header_size, open_image

PAIRS = 12
"""How many pairs of neighbours are sampled."""
GLANCE = 6
"""The same, where only a remark depends on it."""
UNRELATED_SHARE = 2 / 3
MANY = 200
"""Fewer images than this are taken for frames unless their sizes vary too."""
THUMBNAIL = (12, 12)
ALIKE_CORRELATION = 0.6
ALIKE_DIFFERENCE = 16
"""In grey levels. It covers flat and noisy frames, which do not correlate."""


def are_unrelated(paths: Sequence[Path]) -> bool:
    """Whether it is safe to say that these are photos and not frames."""
    if not (starts := _sample(paths, PAIRS)):
        return False
    if len(paths) < MANY and len({header_size(paths[start]) for start in (*starts, -1)} - {None}) < 2:
        return False
    return _mostly_differ(paths, starts)


def may_be_unrelated(paths: Sequence[Path]) -> bool:
    """Whether images that are too few to rule out as frames look like photos all the same."""
    starts = _sample(paths, GLANCE)
    return bool(starts) and len(paths) < MANY and _mostly_differ(paths, starts)


def _sample(paths: Sequence[Path], pairs: int) -> list[int]:
    return np.unique(np.linspace(0, len(paths) - 2, pairs).astype(int)).tolist() if len(paths) > 2 else []


def _mostly_differ(paths: Sequence[Path], starts: Sequence[int]) -> bool:
    """Whether most of these images have nothing to do with the next."""
    alike = 0
    for start in starts:
        try:
            alike += _alike(open_image(paths[start]), open_image(paths[start + 1]))
        except VideoError:
            alike += 1  # No evidence against a video.
        if len(starts) - alike < UNRELATED_SHARE * len(starts):
            return False
    return True


def _alike(first: Frame, second: Frame) -> bool:
    one, other = (frame.grey(THUMBNAIL).astype(np.float32) for frame in (first, second))
    if np.abs(one - other).mean() < ALIKE_DIFFERENCE:
        return True
    one, other = one - one.mean(), other - other.mean()
    return bool((one * other).mean() >= ALIKE_CORRELATION * one.std() * other.std())
