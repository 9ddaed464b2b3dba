"""Read boxes from any format that cotube knows."""

import os
from pathlib import Path

from cotube.errors import FormatError, UsageError
from cotube.formats import boxes_csv, coco, cvat, davis, label_studio, mot, run, voc, yolo, youtube_objects
from cotube.types import Result
from cotube.video.layouts import benchmark_sources

MAX_FILE_BYTES = 2 * 10**9


def load(path: str | os.PathLike[str], *, split: str | None = None) -> Result:
    """Read a run, a table of truth or hints, another tool's boxes, or DAVIS or YouTube-Objects.

    A tool's boxes are in pixels of the sizes in `Result.videos`, which are 1 x 1 if it gives only fractions.

    Args:
        split: The part of DAVIS or YouTube-Objects to read, such as "test". By default, all of it.
    """
    path = Path(path)
    if not path.exists():
        raise UsageError(f"{path} does not exist. Check the path.")
    out = path.parent if path.name in (run.BOXES, run.RECORD) else path
    is_run = run.is_run(out)
    if not is_run and path.is_dir() and (sources := benchmark_sources(path.resolve())):
        return (davis if davis.recognises(sources) else youtube_objects).read(sources, split)
    if split is not None:
        raise UsageError(f"{path} is not DAVIS or YouTube-Objects, so it has no splits. Leave out the split.")
    if is_run:
        return run.read_run(out)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise FormatError(f"{path} is larger than 2 GB, the limit for a file of boxes. Split it by video.")
    for module in (label_studio, voc, coco, yolo, mot, cvat):
        if module.recognises(path):
            return module.read(path)
    if not path.is_dir():
        return boxes_csv.read(path)
    if (path / run.BOXES).is_file():
        return boxes_csv.read(path / run.BOXES)
    raise UsageError(
        f"{path} holds no boxes that cotube knows. Pass a run's folder, a CSV file, a COCO, YOLO, VOC, MOT, "
        "CVAT or Label Studio export, or the top folder of DAVIS or YouTube-Objects."
    )
