"""Tell which videos are no independent witnesses: copies, chapters, and clips of one fixed camera."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
import scipy

from cotube.types import Image, Integers
from cotube.video.resampling import halve
from cotube.video.shots import changed_pixels, continuity, fine_detail

SAME_VIEW = 0.7
"""The correlation of detail from which two thumbnails show one view."""
STRONGEST = 4.0
"""Grey levels at which detail is capped, so that the edge of a bar or a caption does not decide."""
DARK = 3
"""Detail beside anything so dark is left out, since all videos from one lens have the same rim."""
BLOCK = 1024


@dataclass(frozen=True, eq=False)
class Ends:
    """How a video begins and ends, as thumbnails."""

    content: str
    """The same for copies."""
    first: Image
    last: Image
    pace: int
    """The thumbnail's pixels that change in one frame, at the end."""


def recordings_and_cameras(videos: Sequence[Ends]) -> tuple[Integers, Integers]:
    """Number the recordings, which join copies and chapters, and the cameras, which also join like views.

    Args:
        videos: In the order of their names, in which chapters follow each other.
    """
    firsts: dict[str, int] = {}
    pairs = [(index, firsts.setdefault(one.content, index)) for index, one in enumerate(videos)]
    pairs += [(index, index + 1) for index, pair in enumerate(pairwise(videos)) if _continues(*pair)]
    recordings = _components(pairs, len(videos))
    views = np.array([_view(image) for one in videos for image in (one.first, one.last)])
    for start in range(0, len(views), BLOCK):  # Each joins the first that is like it, so the pairs stay few.
        alike = views[start : start + BLOCK] @ views[: start + BLOCK].T > SAME_VIEW
        rows = np.flatnonzero(alike.any(axis=1))
        pairs += zip((start + rows) // 2, alike.argmax(axis=1)[rows] // 2, strict=True)
    return recordings, _components(pairs, len(videos))


def _continues(earlier: Ends, later: Ends) -> bool:
    """Whether something is moving at the end of one video, and has moved no faster at the next's start."""
    step = changed_pixels(earlier.last, later.first)
    return earlier.pace > 0 and step <= 2 * earlier.pace and continuity(earlier.last, later.first) > SAME_VIEW


def _view(thumbnail: Image) -> np.ndarray:
    small = halve(thumbnail)
    lit = cv2.erode(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((2, 2))), np.ones((5, 5))) > DARK
    detail = (fine_detail(small).clip(-STRONGEST, STRONGEST) * lit).ravel()
    return detail / np.sqrt(detail @ detail + np.float32(0.25 * detail.size))


def _components(pairs: Sequence[tuple[int, int]], count: int) -> Integers:
    graph = scipy.sparse.coo_array((np.ones(len(pairs)), np.reshape(pairs, (-1, 2)).T), (count, count))
    return np.asarray(scipy.sparse.csgraph.connected_components(graph, directed=False)[1])
