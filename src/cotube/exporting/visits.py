"""A table of what was seen when: a row for each track, and one for each video without any."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cotube.boxes import area
from cotube.exporting.footage import class_names, hints_of
from cotube.exporting.options import ExportOptions
from cotube.exporting.summary import ExportSummary
from cotube.formats.hints import apply_hints
from cotube.formats.names import to_cell
from cotube.formats.table import quoted, write_table
from cotube.types import Result, Tube, Video

FILE = "visits.csv"
COLUMNS = (
    *("video", "label", "track", "first_frame", "last_frame", "first_time", "last_time"),
    *("frames", "score", "best_frame", "status"),
)


def write(result: Result, root: Path, options: ExportOptions) -> ExportSummary:
    """Write the table. It needs no footage."""
    result = apply_hints(result, hints_of(result, options))
    names = class_names(result)

    def rows() -> Iterator[tuple[object, ...]]:
        for video in sorted(result.videos, key=lambda video: video.name):
            tubes = sorted(result.tubes_by_video.get(video.name, ()), key=lambda it: (it.frames[0], it.track))
            entries = [(tube.label or video.label, _visit(tube, video, options)) for tube in tubes]
            for label, cells in entries or [(video.label, (*[""] * (len(COLUMNS) - 3), _absence(video)))]:
                yield quoted(to_cell(video.name)), quoted(to_cell(label and names[label])), *cells

    write_table(root / FILE, COLUMNS, rows())
    classes = tuple(sorted(set(names.values())))
    return ExportSummary(
        format="visits", directory=root, classes=classes, videos=len(result.videos), boxes=len(result.tubes)
    )


def _visit(tube: Tube, video: Video, options: ExportOptions) -> tuple[object, ...]:
    score = tube.scores.mean()
    best = tube.frames[np.lexsort((area(tube.boxes), tube.scores))[-1]]
    times = ("" if math.isnan(time) else f"{time:.3f}" for time in tube.times[[0, -1]])
    status = (
        "other kind" if video.other_kind else "unsure" if score < np.float32(options.min_score) else "found"
    )
    return tube.track, *tube.frames[[0, -1]], *times, len(tube.frames), f"{score:.3f}", best, status


def _absence(video: Video) -> str:
    if video.status != "ok":
        return "partly read" if video.status == "partial" else video.status
    whole = video.region is None and video.analysed in (None, (0, video.frame_count))
    return "nothing found" if whole else "nothing found in the part searched"
