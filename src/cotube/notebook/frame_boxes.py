"""The boxes of one picture."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cotube.notebook.libraries import library
from cotube.notebook.lookup import check_frame, video_named
from cotube.types import Floats, Integers, Result

if TYPE_CHECKING:
    from supervision import Detections


@dataclass(frozen=True, eq=False)
class FrameBoxes:
    """K boxes on one picture."""

    boxes: Floats
    """(K, 4)"""
    scores: Floats
    labels: tuple[str, ...]
    class_ids: Integers
    """The place of each label among all those of the result or the model."""
    tracks: Integers | None = None
    """A picture on its own has none."""

    def __len__(self) -> int:
        return len(self.boxes)

    def to_supervision(self) -> "Detections":
        """Return the same boxes as supervision's `Detections`, with the labels as `class_name`."""
        return library("supervision", "to_supervision").Detections(
            xyxy=self.boxes.copy(),
            confidence=self.scores.copy(),
            class_id=self.class_ids.copy(),
            tracker_id=self.tracks,
            data={"class_name": np.array(self.labels, str)},
        )


def frame_boxes(result: Result, video: str, frame: int) -> FrameBoxes:
    """Return what a result has on a frame."""
    check_frame(video_named(result, video), frame)
    places = ((tube, tube.frames.searchsorted(frame)) for tube in result.tubes_by_video.get(video, ()))
    rows = [(tube, at) for tube, at in places if at < len(tube.frames) and tube.frames[at] == frame]
    return FrameBoxes(
        boxes=np.array([tube.boxes[at] for tube, at in rows], np.float32).reshape(-1, 4),
        scores=np.array([tube.scores[at] for tube, at in rows], np.float32),
        labels=tuple(tube.label for tube, _ in rows),
        class_ids=np.array([result.labels.index(tube.label) for tube, _ in rows], np.int64),
        tracks=np.array([tube.track for tube, _ in rows], np.int64),
    )
