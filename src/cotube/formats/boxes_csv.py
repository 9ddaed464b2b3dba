"""Tables of boxes: a run's boxes.csv, and truth and hints files."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cotube.formats.names import from_cell, plain_path, to_cell
from cotube.formats.table import Table, quoted, write_table
from cotube.method.tracking.numbering import track_numbers
from cotube.types import Floats, Result, Tube

CORNERS = ("x1", "y1", "x2", "y2")
TRUTH_COLUMNS = ("video", "frame", *CORNERS)
PARTIAL = "partial"
RUN_COLUMNS = ("video", "label", "frame", "time", "track", *CORNERS, "score")


def read(path: Path) -> Result:
    """Read a table of boxes. Those of a frame that have no `track` go to the free tracks in turn."""
    table = Table(path, TRUTH_COLUMNS)
    from_run = set(RUN_COLUMNS) <= set(table.columns)
    video_name = cache(lambda cell: from_cell(cell) if from_run else plain_path(from_cell(cell)))
    label_name = cache(lambda cell: from_cell(cell if from_run else cell.strip()))
    tracks: dict[tuple[str, str, int, str], array] = defaultdict(lambda: array("d"))
    boxed: dict[str, Counter[int]] = defaultdict(Counter)
    empty: dict[str, set[int]] = defaultdict(set)
    partial: dict[str, set[int]] = defaultdict(set)
    rejected = set()

    for video, label, frame_cell, time, track, *corners, score, more in table.rows((*RUN_COLUMNS, PARTIAL)):
        video = video_name(video)
        if not video:
            raise table.error("video is empty. Give each row its video's path below the clips folder.")
        box = _box(table, corners, may_be_flat=from_run)
        if not frame_cell.strip():
            if box:
                raise table.error("the box has no frame. Give one, or empty the corners to reject the video.")
            rejected.add(video)
            continue
        frame = table.whole("frame", frame_cell)
        if frame in (empty if box else boxed).get(video, ()):
            raise table.error(f"frame {frame} of {video} has both a box and a row without one. Delete one.")
        if table.flag(PARTIAL, more):
            if not box:
                raise table.error(
                    "the row is partial but has no box, so it says nothing. Delete it, or its 1."
                )
            partial[video].add(frame)
        if not box:
            empty[video].add(frame)
            continue
        individual = str(table.whole("track", track)) if from_run and track.strip() else _individual(track)
        turn = 0 if individual else boxed[video][frame]
        boxed[video][frame] += not individual
        seconds = table.number("time", time) if from_run and time.strip() else math.nan
        chance = table.number("score", score) if score.strip() else 1.0
        tracks[video, individual, turn, label_name(label)].extend((frame, seconds, *box, chance, table.line))

    tubes: list[Tube] = []
    for video, own in groupby(sorted(tracks), lambda key: key[0]):
        keys = list(own)
        for key, number in zip(keys, track_numbers([key[1] for key in keys]), strict=True):
            tubes.append(
                _tube(table, video, key[3], number, key[1], np.frombuffer(tracks[key]).reshape(-1, 8))
            )
    return Result(
        tubes=tuple(sorted(tubes, key=lambda tube: (tube.video, tube.track))),
        empty={video: frozenset(frames) for video, frames in empty.items()},
        partial={video: frozenset(frames) for video, frames in partial.items()},
        rejected=frozenset(rejected),
    )


def _individual(cell: str) -> str:
    """Spell a `track` cell one way. Trackers write -1 for a box that has no identity."""
    name = from_cell(cell.strip())
    number = re.fullmatch(r"\+?(-?[0-9]{1,15})(?:[.,]0+)?", name)
    return "" if number and int(number[1]) < 0 else str(int(number[1])) if number else name.casefold()


def _box(table: Table, cells: Sequence[str], *, may_be_flat: bool) -> tuple[float, ...]:
    if not all(cells):
        if not "".join(cells).strip():
            return ()
        name = CORNERS[cells.index("")]
        raise table.error(f"{name} is empty. Give all four corners, or none where the object is absent.")
    x1, y1, x2, y2 = table.pixels(CORNERS, cells)
    if x2 < x1 or y2 < y1 or (not may_be_flat and (x2 == x1 or y2 == y1)):
        raise table.error(
            f"the box {x1:g}, {y1:g}, {x2:g}, {y2:g} is inverted or has no area. "
            "Give the left, top, right and bottom edges, not a width and a height."
        )
    return x1, y1, x2, y2


def _tube(
    table: Table, video: str, label: str, track: int, individual: str, rows: NDArray[np.float64]
) -> Tube:
    """Make a tube of (T, 8) rows: frame, time, corners, score and line number."""
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    frames = rows[:, 0].astype(np.int64)
    for repeat in np.flatnonzero(frames[1:] == frames[:-1]) + 1:
        table.line = int(rows[repeat, 7])
        raise table.error(
            f"track {individual} of {video} has two boxes on frame {frames[repeat]}. Renumber one."
        )
    boxes, scores = rows[:, 2:6].astype(np.float32), rows[:, 6].astype(np.float32)
    return Tube(video, label, track, frames, rows[:, 1].copy(), boxes, scores, individual)


def rounded(result: Result) -> Result:
    """Return a result as boxes.csv holds it: corners to 0.1 pixel, times and scores to three decimals.

    A box with score 1 was given as a hint, and stays exact.
    """
    tubes = []
    for tube in result.tubes:
        near = np.round(tube.boxes.astype(np.float64), 1)
        boxes = np.where(tube.scores[:, None] == 1, tube.boxes, near).astype(np.float32)
        scores = np.round(tube.scores.astype(np.float64), 3).astype(np.float32)
        tubes.append(replace(tube, times=np.round(tube.times, 3), boxes=boxes, scores=scores))
    return replace(result, tubes=tuple(tubes))


def decimals(values: Floats) -> NDArray[np.float64]:
    """Widen to the shortest decimals that mean the same: 212.4 rather than 212.39999389."""
    wide = values.astype(np.float64).round(3)
    longer = wide.astype(np.float32) != values
    wide[longer] = values[longer].astype(str).astype(np.float64)
    wide[wide == 0] = 0  # No negative zero.
    return wide


def write(result: Result, path: Path) -> None:
    """Write a run's table, sorted by video, frame and track."""
    by_video = rounded(result).tubes_by_video
    write_table(path, RUN_COLUMNS, (row for video in sorted(by_video) for row in _rows(by_video[video])))


def _rows(tubes: Sequence[Tube]) -> Iterator[tuple[object, ...]]:
    video = quoted(to_cell(tubes[0].video))
    tubes = sorted(tubes, key=lambda tube: tube.track)
    labels = [quoted(to_cell(tube.label)) for tube in tubes]
    owners = np.repeat(np.arange(len(tubes)), [len(tube.frames) for tube in tubes])
    frames = np.concatenate([tube.frames for tube in tubes])
    times = np.concatenate([tube.times for tube in tubes])
    values = decimals(np.concatenate([np.column_stack([tube.boxes, tube.scores]) for tube in tubes]))
    for row in np.argsort(frames, kind="stable"):
        owner, time = owners[row], float(times[row])
        seconds = "" if math.isnan(time) else f"{time:.3f}"
        yield video, labels[owner], frames[row], seconds, tubes[owner].track, *values[row].tolist()
