"""Let a drawn box that the model does not yet find follow its object, until the model has learnt it."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache

import numpy as np

from cotube.boxes import area, clipped, iou, twice
from cotube.live.frames import frames_between
from cotube.method.tracking.anchors import SAME_INSTANCE
from cotube.method.tracking.propagation import carried
from cotube.types import ASSUMED_RATE, Floats, Result, Source, Stretch, Video

REACH = 1.0
"""The seconds for which a box is carried, each way."""
SCORE = 0.5
"""What the carried boxes count as. They are shown, and never stored."""


def with_carried(
    result: Result, preview: Source, new: Collection[int], hinted: Collection[int]
) -> tuple[Result, list[int]]:
    """Lengthen each track of the one video in `result` that is no more than a box on one of the `new` frames.

    Return the numbers of those tracks too. A box is carried up to a cut, a hinted frame or another track.
    """
    (video,) = result.videos
    tubes, numbers = list(result.tubes), []
    for index, tube in enumerate(result.tubes):
        if len(tube.frames) > 1 or (frame := int(tube.frames[0])) not in new or video.frame_count == 1:
            continue
        start, stop = _surroundings(video, frame)
        shape = video.width, video.height, video.frame_count
        boxes = _path(preview, shape, (start, stop), frame, tuple(tube.boxes[0].tolist()))
        frames = np.arange(start, stop)
        blocked = np.isin(frames, list(hinted)) | (area(boxes) == 0)
        for other in tubes:
            _, ours, theirs = np.intersect1d(frames, other.frames, return_indices=True)
            blocked[ours] |= iou(boxes[ours], other.boxes[theirs]) > SAME_INSTANCE
        blocked[frame - start] = False
        kept = ~blocked & ((walls := np.cumsum(blocked)) == walls[frame - start])
        scores = np.where(frames[kept] == frame, 1, SCORE).astype(np.float32)
        tubes[index] = replace(
            tube, frames=frames[kept], times=np.full(len(scores), np.nan), boxes=boxes[kept], scores=scores
        )
        numbers.append(tube.track)
    return replace(result, tubes=tuple(tubes)), numbers


def _surroundings(video: Video, frame: int) -> Stretch:
    reach = round(REACH * (video.fps or ASSUMED_RATE))
    start, stop = next((shot for shot in video.shots if frame in range(*shot)), (frame, frame + 1))
    return max(start, frame - reach), min(stop, frame + reach + 1)


@lru_cache(maxsize=256)
def _path(
    preview: Source, shape: tuple[int, int, int], stretch: Stretch, frame: int, box: tuple[float, ...]
) -> Floats:
    """Return a box's place on each frame of a stretch, by optical flow on the preview."""
    width, height, frame_count = shape
    greys = [one.grey() for one in frames_between(preview, frame_count, *stretch)]
    scale, at = np.array([width, height]) / greys[0].shape[::-1], frame - stretch[0]
    small = (np.array([box]) / twice(scale)).astype(np.float32)
    before, after = (carried(pictures, small)[0][0] for pictures in (greys[at::-1], greys[at:]))
    boxes = np.array(box) + twice(scale * np.concatenate([before[::-1], np.zeros((1, 2)), after]))
    boxes = clipped(boxes, np.array([0, 0, width, height]))
    boxes[at] = box
    return boxes.astype(np.float32)
