"""The videos to export: their boxes with the hints applied, and their frames checked against the run."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from cotube.boxes import area, clipped
from cotube.errors import CotubeError, UsageError
from cotube.exporting.options import ExportOptions
from cotube.exporting.summary import Reason
from cotube.formats.file_names import file_stems
from cotube.formats.hints import apply_hints, stored_hints
from cotube.formats.names import class_key, class_name, matched
from cotube.types import ASSUMED_RATE, Floats, Image, Mask, Result, Size, Source, Stretch, Tube, Video
from cotube.video import Frame, sources_of, stated_splits

COVER = 114
"""The grey that hides what was not searched. Ultralytics pads its images with the same."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Footage:
    """One video, with all that an export needs to know of it."""

    video: Video
    source: Source
    stem: str
    label: str
    """The name of the class that it was filed under."""
    part: str
    """Of the user's own split, or empty."""
    tubes: tuple[Tube, ...]
    """With boxes cut to `region`, and the names of classes as labels."""
    hinted: Mask
    """(frame_count,)"""

    @property
    def size(self) -> Size:
        return self.video.width, self.video.height

    @property
    def rate(self) -> float:
        return self.video.fps or ASSUMED_RATE

    @property
    def region(self) -> Floats:
        return _region(self.video)

    @property
    def stretch(self) -> Stretch:
        """The frames that were searched."""
        start, stop = self.video.analysed or (0, self.video.frame_count)
        return start, max(start, min(stop, self.video.frame_count))

    @property
    def searched(self) -> Mask:
        frames = np.arange(self.video.frame_count)
        return (frames >= self.stretch[0]) & (frames < self.stretch[1])

    @property
    def pinned(self) -> Mask:
        """The frames that a person chose: hinted, and not just the inside of a hinted stretch."""
        padded = np.pad(self.hinted, 1)
        return self.hinted & ~(padded[:-2] & padded[2:])

    def stray(self, options: ExportOptions) -> bool:
        """Tell whether the run's boxes are unsure because they are on another kind of object."""
        return self.video.other_kind and options.min_score > 0

    def shown(self, frame: Frame) -> Image:
        """Return a frame's pixels, with grey wherever an instance may have been left unboxed."""
        image = frame.rgb()
        if self.video.region is None:
            return image
        x1, y1, x2, y2 = self.region.astype(int)
        covered = np.full_like(image, COVER)
        covered[y1:y2, x1:x2] = image[y1:y2, x1:x2]
        return covered


def hints_of(result: Result, options: ExportOptions) -> Result:
    """Return the stored hints that an export applies."""
    if not result.videos:
        raise UsageError("These boxes do not say where their videos are. Export the result of a run.")
    hints = matched(stored_hints(result.out) if result.out else Result(), (it.name for it in result.videos))
    return replace(hints, rejected=frozenset()) if options.keep_rejected else hints


def gather(result: Result, options: ExportOptions) -> tuple[list[Footage], Counter[Reason]]:
    """Return the videos to export, and the counts of those left out."""
    if result.clips is None:
        raise UsageError("These boxes do not say where their videos are. Export the result of a run.")
    hints, names = hints_of(result, options), class_names(result)
    left_out: Counter[Reason] = Counter()
    videos = []
    for video in sorted(result.videos, key=lambda video: video.name):
        if video.status == "failed":
            left_out[Reason.FAILED] += 1
        elif video.status == "rejected":
            left_out[Reason.REJECTED_IN_RUN] += 1
        elif video.name in hints.rejected:
            left_out[Reason.REJECTED] += 1
        else:
            videos.append(video)

    inputs = [video.name for video in result.videos]
    stems, parts = file_stems(inputs), stated_splits(inputs)
    result = apply_hints(replace(result, videos=tuple(videos)), hints)
    sources, footage = sources_of(result), []
    for video in videos:
        complete = [frame for frame, hint in hints.hints_by_frame(video.name).items() if not hint.partial]
        stated = [*complete, *result.empty.get(video.name, ())]
        tubes = _cut(result.tubes_by_video.get(video.name, ()), video)
        footage.append(
            Footage(
                video=video,
                source=sources[video.name],
                stem=stems[video.name],
                label=names[video.label],
                part=parts.get(video.name, ""),
                tubes=tuple(replace(tube, label=names[tube.label or video.label]) for tube in tubes),
                hinted=np.isin(np.arange(video.frame_count), stated),
            )
        )
    return footage, left_out


def class_names(result: Result) -> dict[str, str]:
    """Name each label's class, in the letter case that most of its videos have."""
    votes = Counter(class_name(video.label) for video in result.videos)
    labels = {video.label for video in result.videos} | {tube.label for tube in result.tubes}
    ranked = sorted(map(class_name, labels), key=lambda name: (-votes[name], name))
    spelling = {class_key(name): name for name in reversed(ranked)}
    return {label: spelling[class_key(label)] for label in labels}


def visible(tube: Tube) -> Mask:
    """Tell which boxes are at least a pixel wide and high."""
    return np.asarray((tube.boxes[:, 2:] - tube.boxes[:, :2] >= 1).all(axis=1))


def rows_of(tube: Tube, kept: Mask) -> Tube:
    """Return some of a tube's boxes."""
    return replace(
        tube,
        frames=tube.frames[kept],
        times=tube.times[kept],
        boxes=tube.boxes[kept],
        scores=tube.scores[kept],
    )


def _region(video: Video) -> Floats:
    picture = np.array([0, 0, video.width, video.height], np.float32)
    return picture if video.region is None else clipped(np.array(video.region, np.float32).round(), picture)


def _cut(tubes: Iterable[Tube], video: Video) -> list[Tube]:
    cut = []
    for tube in tubes:
        if len(tube.frames) and tube.frames[-1] >= video.frame_count:
            raise CotubeError(
                f"{video.name} has {video.frame_count} frames, but a box on frame {tube.frames[-1]}. "
                "Remove that row, or repeat `cotube run`."
            )
        inside = replace(tube, boxes=clipped(tube.boxes, _region(video)))
        cut.append(rows_of(inside, area(inside.boxes) > 0) if video.region else inside)
    return [tube for tube in cut if len(tube.frames)]
