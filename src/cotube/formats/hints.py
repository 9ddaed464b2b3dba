"""A user's corrections: kept in OUT/hints.csv, and laid over a run's boxes."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress, count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cotube.boxes import iou
from cotube.formats import boxes_csv
from cotube.formats.names import matched, named_videos, to_cell
from cotube.formats.table import quoted, write_table
from cotube.method.tracking.anchors import SAME_INSTANCE
from cotube.runtime.files import replacing
from cotube.types import Floats, Hint, Mask, Result, Tube, Video

HINTS = "hints.csv"


def stored_hints(out: Path, names: Iterable[str] = ()) -> Result:
    """Return every hint given so far, with the videos spelled as in the run's `names`."""
    return matched(boxes_csv.read(out / HINTS), names) if (out / HINTS).is_file() else Result()


def add_hints(out: Path, new: Result, names: Iterable[str] = ()) -> Result:
    """Merge hints into OUT/hints.csv and return them all, with the videos spelled as in the run's `names`.

    New rows replace the stored rows of their frame, and lift a stored rejection of their video.
    """
    names = set(names)
    stored, new = stored_hints(out, names), matched(new, names)
    if not named_videos(new):
        return stored
    write_hints(out / HINTS, merged(stored, new))
    return stored_hints(out, names)


def merged(stored: Result, new: Result) -> Result:
    """Lay new hints over earlier ones, frame by frame."""
    tubes = list(new.tubes)
    empty: dict[str, frozenset[int]] = {}
    partial: dict[str, frozenset[int]] = {}
    for video in named_videos(stored) | named_videos(new):
        newest = new.boxes_by_frame(video).keys()
        tubes += [
            _on(tube, ~np.isin(tube.frames, list(newest))) for tube in stored.tubes_by_video.get(video, ())
        ]
        for frames, old, own in (empty, stored.empty, new.empty), (partial, stored.partial, new.partial):
            frames[video] = old.get(video, frozenset()).difference(newest) | own.get(video, frozenset())
    return Result(
        tubes=tuple(tube for tube in tubes if len(tube.frames)),
        empty={video: frames for video, frames in empty.items() if frames},
        partial={video: frames for video, frames in partial.items() if frames},
        rejected=new.rejected | {video for video in stored.rejected if not new.boxes_by_frame(video)},
    )


def _on(tube: Tube, kept: Mask) -> Tube:
    return replace(
        tube, **{name: getattr(tube, name)[kept] for name in ("frames", "times", "boxes", "scores")}
    )


def write_hints(path: Path, hints: Result) -> None:
    """Replace a table of hints, whole or not at all. Optional columns are written only if needed."""
    optional = {boxes_csv.PARTIAL: bool(hints.partial), "track": any(tube.individual for tube in hints.tubes)}
    shown = [True] * len(boxes_csv.TRUTH_COLUMNS) + list(optional.values())
    with replacing(path) as temporary:
        header = list(compress((*boxes_csv.TRUTH_COLUMNS, *optional), shown))
        write_table(temporary, header, (list(compress(row, shown)) for row in _rows(hints)))


def _rows(hints: Result) -> Iterator[tuple[object, ...]]:
    nothing = ("",) * 6
    for video in sorted(named_videos(hints)):
        cell = quoted(to_cell(video))
        if video in hints.rejected:
            yield cell, "", *nothing
        for frame, hint in hints.hints_by_frame(video).items():
            for corners, name in zip(boxes_csv.decimals(hint.boxes).tolist(), hint.names, strict=True):
                yield cell, frame, *corners, 1 if hint.partial else "", quoted(to_cell(name))
            if not len(hint.boxes):
                yield cell, frame, *nothing


def apply_hints(result: Result, hints: Result) -> Result:
    """Make hinted frames exactly as given, with score 1, and drop the rows of rejected videos.

    A partial hint leaves the other instances of its frame. Hints on videos or frames that the run does not
    have are passed over.
    """
    videos = {name: Video(name=name, label=own[0].label) for name, own in result.tubes_by_video.items()}
    videos |= {video.name: video for video in result.videos}
    hints = matched(hints, videos)
    tubes: list[Tube] = []
    for name, video in sorted(videos.items()):
        if name in hints.rejected:
            continue
        own, hinted = result.tubes_by_video.get(name, []), hints.hints_by_frame(name)
        end = video.frame_count or (0 if video.status == "failed" else math.inf)
        hinted = {frame: hint for frame, hint in hinted.items() if frame < end}
        tubes += _corrected(video, own, hinted) if hinted else own
    statuses = (replace(v, status="rejected") if v.name in hints.rejected else v for v in result.videos)
    return replace(result, tubes=tuple(tubes), videos=tuple(statuses))


def _corrected(video: Video, tubes: Sequence[Tube], hinted: Mapping[int, Hint]) -> list[Tube]:
    """Give each hinted box to the tube of its shot that it fits best, or to a new one."""
    cuts = sorted({frame for shot in video.shots for frame in shot})
    by_shot: dict[int, list[Tube]] = defaultdict(list)
    for tube in sorted(tubes, key=lambda tube: tube.track):
        for shot in np.unique(np.searchsorted(cuts, tube.frames, "right")).tolist():
            by_shot[shot].append(tube)

    added: dict[Tube, dict[int, Floats]] = {tube: {} for shot in by_shot.values() for tube in shot}
    times = dict(zip(hinted, _times(video, tubes, np.array(list(hinted))), strict=True))
    free = count(max((tube.track for tube in tubes), default=-1) + 1)
    for frame, hint in hinted.items():
        candidates = by_shot[bisect_right(cuts, frame)]
        for box, owner in zip(hint.boxes, _owners(candidates, frame, hint), strict=True):
            if owner is None:
                row = np.array([frame]), np.array([times[frame]]), box[None], np.ones(1, np.float32)
                owner = Tube(video.name, video.label, next(free), *row)
                candidates.append(owner)
            added.setdefault(owner, {})[frame] = box

    corrected = []
    complete = [frame for frame, hint in hinted.items() if not hint.partial]
    for tube, boxes_at in added.items():
        kept = ~np.isin(tube.frames, [*complete, *boxes_at])
        frames = np.concatenate([tube.frames[kept], np.array(list(boxes_at), np.int64)])
        order = np.argsort(frames)
        if len(order):
            corners = np.concatenate([tube.boxes[kept], np.reshape(list(boxes_at.values()), (-1, 4))])
            seconds = np.concatenate([tube.times[kept], [times[frame] for frame in boxes_at]])
            scores = np.concatenate([tube.scores[kept], np.ones(len(boxes_at), np.float32)])
            columns = frames[order], seconds[order], corners[order].astype(np.float32), scores[order]
            corrected.append(Tube(video.name, tube.label, tube.track, *columns))
    if any(hint.individuals for hint in hinted.values()):  # Their numbers are the user's.
        return sorted(corrected, key=lambda tube: tube.track)
    corrected.sort(key=lambda tube: bisect_right(cuts, tube.frames[0]))
    return [replace(tube, track=track) for track, tube in enumerate(corrected)]


def _owners(tubes: Sequence[Tube], frame: int, hint: Hint) -> list[Tube | None]:
    """Pair a frame's boxes with tubes: the nearest in time first, and among those by overlap.

    A partial hint takes no tube that it hardly overlaps, since that may be on another instance.
    """
    pairs, boxes, least = [], hint.boxes, SAME_INSTANCE if hint.partial else 0
    for index, tube in enumerate(tubes):
        row = _nearest(tube.frames, np.array([frame]))[0]
        gap = abs(tube.frames[row] - frame)
        overlaps = iou(boxes, tube.boxes[row])
        pairs += [(gap, -overlaps[box], index, box) for box in np.flatnonzero(overlaps >= least).tolist()]
    owners: list[Tube | None] = [None] * len(boxes)
    for _, _, index, box in sorted(pairs):
        if owners[box] is None and tubes[index] not in owners:
            owners[box] = tubes[index]
    return owners


def _nearest(ascending: NDArray, values: NDArray) -> NDArray:
    """Return where in `ascending` the number nearest to each value is."""
    after = np.minimum(np.searchsorted(ascending, values), len(ascending) - 1)
    before = np.maximum(after - 1, 0)
    return np.where(values - ascending[before] < ascending[after] - values, before, after)


def _times(video: Video, tubes: Sequence[Tube], frames: NDArray) -> NDArray[np.float64]:
    """Estimate frames' times: between the rows that have one, and at the mean rate after the last."""
    known = {0: 0.0} if video.fps else {}
    for tube in tubes:
        timed = np.isfinite(tube.times)
        known.update(zip(tube.frames[timed].tolist(), tube.times[timed].tolist(), strict=True))
    if not known:
        return np.full(len(frames), np.nan)
    numbers, seconds = np.array(sorted(known.items())).T
    later = seconds[-1] + (frames - numbers[-1]) / (video.fps or np.nan)
    return np.where(frames > numbers[-1], later, np.interp(frames, numbers, seconds, left=np.nan))
