"""The vocabulary that all layers share.

Frames are upright RGB `uint8` and count from 0, cue maps are `float32` in 0..1, and boxes are
`x1, y1, x2, y2` pixel edges.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas
    import PIL.Image
    import supervision
    from matplotlib.axes import Axes

Image = NDArray[np.uint8]
Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]
Size = tuple[int, int]
"""Width and height."""
Stretch = tuple[int, int]
"""The first frame, and the frame after the last."""

ASSUMED_RATE = 25.0
"""Frames a second, where the source has no times."""


@dataclass(frozen=True)
class Source:
    """One input: a video file, a sequence of images, or a single photo."""

    name: str
    """The path below CLIPS, with forward slashes."""
    label: str
    """Empty where the video has none."""
    path: Path
    images: tuple[Path, ...] = ()
    """The frames in order. Empty for a video file."""


@dataclass(frozen=True)
class Scope:
    """The part of each video that is analysed."""

    region: tuple[float, float, float, float] | None = None
    start: float = 0.0
    """Seconds from the first frame."""
    end: float = float("inf")


@dataclass(frozen=True, eq=False)
class Tube:
    """One object's boxes within one shot. Frames ascend, and skip where the object is not in view."""

    video: str
    label: str
    track: int
    frames: Integers
    """(T,)"""
    times: NDArray[np.float64]
    """(T,) seconds from the video's first frame, NaN where the source has no times."""
    boxes: Floats
    """(T, 4)"""
    scores: Floats
    """(T,) the estimated chance that each box is right. 1 in truth and hints."""
    individual: str = ""
    """Truth and hints: what their `track` column calls it. Empty if its boxes need not be on one object."""

    def __repr__(self) -> str:
        span = f"frames {self.frames[0]} to {self.frames[-1]}" if len(self.frames) else "no frames"
        return f"<Tube: track {self.track} of {self.video!r}, label {self.label!r}, {span}>"


@dataclass(frozen=True, eq=False)
class Hint:
    """What a user says of one frame."""

    boxes: Floats
    """(K, 4), with K = 0 where the object is absent."""
    partial: bool = False
    """Whether the frame may hold more objects."""
    individuals: tuple[str, ...] = ()
    """The name of the individual in each box, or an empty one. There may be none at all."""

    @property
    def names(self) -> tuple[str, ...]:
        """One for each box."""
        return self.individuals or ("",) * len(self.boxes)

    def __getitem__(self, kept: Mask) -> "Hint":
        return Hint(self.boxes[kept], self.partial, tuple(compress(self.individuals, kept)))


@dataclass(frozen=True, kw_only=True)
class Video:
    """What a run found out about one input."""

    name: str
    label: str = ""
    width: int = 0
    height: int = 0
    frame_count: int = 0
    fps: float | None = None
    """The mean frame rate, where the source has times."""
    shots: tuple[Stretch, ...] = ()
    second_instance: tuple[Stretch, ...] = ()
    """Frames that show another instance of the object, which has no row."""
    other_objects: Mapping[str, tuple[Stretch, ...]] = field(default_factory=dict)
    """Frames that show a distractor with no row, by the label that it resembles."""
    status: Literal["ok", "partial", "failed", "rejected"] = "ok"
    error: str | None = None
    signature: str = ""
    """A digest of samples of its content, by which it is known again."""
    analysed: Stretch | None = None
    """The frames that were searched, if not all. The others are unknown."""
    region: tuple[float, float, float, float] | None = None
    """The part of the picture that was searched, if not all."""
    recording: str = ""
    """The first of the videos that are copies or chapters of this one, if there are any."""
    camera: str = ""
    """The same, of all that show the same view."""
    other_kind: bool = False
    """Whether its object is unlike the one that most of its label's recordings show."""
    complete: tuple[tuple[int, float], ...] = ()
    """From each of these frames on, the estimated chance that no instance lacks a box."""
    doubtful_joins: tuple[tuple[int, int], ...] = ()
    """The frame and track wherever a track may have passed to another individual."""

    def completeness(self) -> Floats:
        """Return `complete` for each frame: 0 outside `analysed`, and 1 if the run made no estimate."""
        starts, chances = np.array([(0, 1), *self.complete]).T
        frames, (start, stop) = np.arange(self.frame_count), self.analysed or (0, self.frame_count)
        own = chances[np.searchsorted(starts, frames, "right") - 1]
        return np.asarray(own * ((frames >= start) & (frames < stop)), np.float32)


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """Boxes for a set of videos: the outcome of a run, or the content of a truth or hints file."""

    tubes: tuple[Tube, ...] = ()
    empty: Mapping[str, frozenset[int]] = field(default_factory=dict)
    """Truth and hints: each video's frames that are stated to have no object."""
    partial: Mapping[str, frozenset[int]] = field(default_factory=dict)
    """Truth and hints: each video's frames that may hold more objects than their boxes."""
    rejected: frozenset[str] = frozenset()
    """Hints: the videos to leave out."""
    videos: tuple[Video, ...] = ()
    """A run's inputs, failed ones included."""
    groups: tuple[tuple[str, ...], ...] = ()
    """The related videos that a run found among those without a label."""
    clips: Path | None = None
    out: Path | None = None
    stills: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def tubes_by_video(self) -> dict[str, list[Tube]]:
        """The tubes of each video that has any."""
        tubes = defaultdict(list)
        for tube in self.tubes:
            tubes[tube.video].append(tube)
        return dict(tubes)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The labels of the videos and of the boxes, sorted."""
        return tuple(sorted({it.label for it in self.tubes} | {it.label for it in self.videos if it.label}))

    def boxes_by_frame(self, video: str) -> dict[int, Floats]:
        """Return a video's (K, 4) boxes on each frame that is known, with K = 0 on frames in `empty`."""
        found: dict[int, list[Floats]] = {frame: [] for frame in self.empty.get(video, ())}
        for tube in self.tubes_by_video.get(video, ()):
            for frame, box in zip(tube.frames.tolist(), tube.boxes, strict=True):
                found.setdefault(frame, []).append(box)
        return {frame: np.array(found[frame], dtype=np.float32).reshape(-1, 4) for frame in sorted(found)}

    def hints_by_frame(self, video: str) -> dict[int, Hint]:
        """As `boxes_by_frame`, with what else hints say of each frame."""
        partial, names = self.partial.get(video, ()), defaultdict(list)
        for tube in self.tubes_by_video.get(video, ()):
            for frame in tube.frames.tolist():
                names[frame].append(tube.individual)
        return {
            frame: Hint(boxes, frame in partial, tuple(names[frame]) if any(names[frame]) else ())
            for frame, boxes in self.boxes_by_frame(video).items()
        }

    def to_pandas(self) -> "pandas.DataFrame":
        """Return one row for each box, with the columns and order of boxes.csv."""
        from cotube.notebook.data_frame import data_frame

        return data_frame(self)

    def to_supervision(self, video: str, frame: int) -> "supervision.Detections":
        """Return a frame's boxes with their scores and tracks. A class id is a place in `labels`."""
        from cotube.notebook.frame_boxes import frame_boxes

        return frame_boxes(self, video, frame).to_supervision()

    def show(self, video: str, frame: int = 0, *, trail: float = 1.0) -> "PIL.Image.Image":
        """Return a frame with its boxes, their tracks, and their paths over the last `trail` seconds."""
        from cotube.notebook.pictures import shown

        return shown(self, video, frame, trail)

    def plot_trajectories(self, video: str, ax: "Axes | None" = None) -> "Axes":
        """Draw the path of each track's centre, in pixels, on new Matplotlib axes or on `ax`."""
        from cotube.notebook.trajectories import plot_trajectories

        return plot_trajectories(self, video, ax)

    def __repr__(self) -> str:
        from cotube.notebook.overview import headline

        return f"<Result: {headline(self)}>"

    def _repr_html_(self) -> str:
        from cotube.notebook.overview import html_table

        return html_table(self)
