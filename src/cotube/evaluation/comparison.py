"""Lay a result beside the truth: which frames and boxes are judged, and which boxes overlap."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from cotube.boxes import centre, intersection, iou
from cotube.errors import UsageError
from cotube.evaluation.matching import Pairs
from cotube.formats.boxes_csv import decimals
from cotube.formats.gathering import CLASSES, FRACTIONS
from cotube.formats.names import matched, named_videos
from cotube.formats.returned import fitted
from cotube.loading import load
from cotube.types import Floats, Integers, Mask, Result, Tube, Video

ResultOrPath = Result | str | os.PathLike[str]


@dataclass(frozen=True)
class Rows:
    """One video's boxes, in order of frame and then of track."""

    frames: Integers
    boxes: NDArray[np.float64]
    scores: Floats
    identities: Integers
    named: Mask
    """Whether the box is of a named individual."""

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, kept: Mask | Integers) -> "Rows":
        return Rows(*(getattr(self, field.name)[kept] for field in fields(self)))

    def on(self, frames: Collection[int]) -> Mask:
        """Tell which boxes are on any of these frames."""
        return np.isin(self.frames, list(frames))


@dataclass(frozen=True)
class Comparison:
    """One video's boxes on the frames that are scored."""

    true: Rows
    found: Rows
    pairs: Pairs
    """The true and found rows that overlap, with their IoU, in order of frame."""
    empty: frozenset[int]
    partial: frozenset[int]
    unanalysed: int
    """How many frames of the truth the run was told to leave out."""

    def judged(self) -> "Comparison":
        """Drop the unmatched boxes of partial frames, which may be on objects that the truth leaves out."""
        kept = ~self.found.on(self.partial)
        if kept.all():
            return self
        kept[self.pairs.hits().most().found] = True
        pairs = self.pairs[kept[self.pairs.found]]
        pairs = Pairs(pairs.true, np.cumsum(kept)[pairs.found] - 1, pairs.values)
        return Comparison(self.true, self.found[kept], pairs, self.empty, self.partial, self.unanalysed)


def paired(result: ResultOrPath, truth: ResultOrPath) -> tuple[Result, Result, list[str]]:
    """Load both sides, fit the truth to the result's videos, and check that they share one.

    Also returns what the user should be told of that.
    """
    result, truth = (side if isinstance(side, Result) else load(side) for side in (result, truth))
    found = named_videos(result)
    truth, notes = matched(truth, found), list[str]()
    if CLASSES in truth.settings:  # It comes from an annotation tool.
        if sized := [video for video in result.videos if video.width]:
            truth, notes = fitted(truth, sized)
        elif any((video.width, video.height) == FRACTIONS for video in truth.videos):
            raise UsageError(
                "The truth's boxes are fractions of sizes that the result lacks. Pass a run's folder."
            )
    known = _known_videos(truth)
    if not known:
        raise UsageError(
            " ".join(["The truth has no boxes and no empty frames. Pass a file with some.", *notes])
        )
    if not found:
        raise UsageError(f"The result has no videos, and the truth has {known[0]!r}. Pass a run's folder.")
    if found.isdisjoint(known):
        raise UsageError(
            f"The truth matches no video of the result: it has names like {known[0]!r}, and the result "
            f"has names like {min(found)!r}. Name each video by its path below the clips folder."
        )
    return result, truth, notes


def comparisons(result: Result, truth: Result) -> dict[str, Comparison]:
    """Compare each video of the truth."""
    videos = {video.name: video for video in result.videos}
    return {
        name: _compared(result, truth, videos.get(name, Video(name=name))) for name in _known_videos(truth)
    }


def _known_videos(truth: Result) -> list[str]:
    with_empty_frames = {video for video, frames in truth.empty.items() if frames}
    return sorted((truth.tubes_by_video.keys() | with_empty_frames) - truth.rejected)


def _compared(result: Result, truth: Result, video: Video) -> Comparison:
    true, found = (_rows(side.tubes_by_video.get(video.name, ())) for side in (truth, result))
    known = {*true.frames.tolist(), *truth.empty.get(video.name, ())}
    scored = {frame for frame in known if frame in range(*video.analysed)} if video.analysed else known
    true, partial = true[true.on(scored)], set(truth.partial.get(video.name, ()))
    if video.region:
        region, centres = np.array(video.region), centre(true.boxes)
        within = np.logical_and.reduce((centres >= region[:2]) & (centres <= region[2:]), axis=1)
        partial.update(true.frames[~within & (intersection(true.boxes, region) > 0)].tolist())
        true = true[within]
    empty = scored - set(true.frames.tolist()) - partial
    found = found[found.on(scored)]
    pairs = _overlapping(true, found)
    return Comparison(true, found, pairs, frozenset(empty), frozenset(partial), len(known) - len(scored))


def _rows(tubes: Sequence[Tube]) -> Rows:
    tubes = sorted(tubes, key=lambda tube: tube.track)
    lengths = np.array([len(tube.frames) for tube in tubes], np.int64)
    numbers: dict[str | int, int] = {}
    identities = [numbers.setdefault(tube.individual or tube.track, len(numbers)) for tube in tubes]
    rows = Rows(
        np.concatenate([np.empty(0, np.int64), *(tube.frames for tube in tubes)]),
        # In the files' own decimals, so that rounding does not move an IoU across a threshold.
        decimals(np.concatenate([np.empty((0, 4), np.float32), *(tube.boxes for tube in tubes)])),
        np.concatenate([np.empty(0, np.float32), *(tube.scores for tube in tubes)]),
        np.repeat(np.array(identities, np.int64), lengths),
        np.repeat(np.array([bool(tube.individual) for tube in tubes], bool), lengths),
    )
    return rows[np.argsort(rows.frames, kind="stable")]


def _overlapping(true: Rows, found: Rows) -> Pairs:
    frames = np.intersect1d(true.frames, found.frames)
    spans = (np.searchsorted(rows.frames, [frames, frames + 1]).T.tolist() for rows in (true, found))
    parts = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    for (first, last), (start, stop) in zip(*spans, strict=True):
        overlaps = iou(true.boxes[first:last, None], found.boxes[start:stop])
        rows, columns = np.nonzero(overlaps)
        parts.append((rows + first, columns + start, overlaps[rows, columns]))
    return Pairs(*map(np.concatenate, zip(*parts, strict=True)))
