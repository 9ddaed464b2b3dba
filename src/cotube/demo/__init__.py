"""Synthetic clips with known boxes and tracks."""

import os
from collections.abc import Iterator
from pathlib import Path

from cotube.demo.scenes import FRAMES, SCENES, scene
from cotube.formats.table import write_table
from cotube.runtime.owned import owned_folder
from cotube.runtime.side_by_side import Progress
from cotube.types import Image
from cotube.video import write_video

__all__ = ["CLIPS", "TRUTH", "draw_clips", "scene"]

CLIPS = "synthetic-clips"
TRUTH = "truth.csv"
FPS = 25


def draw_clips(folder: str | os.PathLike[str], progress: Progress | None = None) -> None:
    """Write the clips and their truth.csv into a folder, unless they are there already."""
    if all(Path(folder, name).is_file() for name in (*SCENES, TRUTH)):
        return
    rows: list[tuple[object, ...]] = []
    done, total = 0, sum(FRAMES[name.partition("/")[0]] for name in SCENES)

    def noting_boxes(name: str) -> Iterator[Image]:
        nonlocal done
        for number, (image, boxes) in enumerate(scene(name)):
            rows.extend(
                (name, number, track, *box) for track, box in enumerate(boxes.round().astype(int).tolist())
            )
            done += 1
            if progress:
                progress("Drawing", done, total)
            yield image

    with owned_folder(Path(folder)) as staging:
        for name in SCENES:
            (staging / name).parent.mkdir(exist_ok=True)
            write_video(staging / name, noting_boxes(name), FPS)
        write_table(staging / TRUTH, ("video", "frame", "track", "x1", "y1", "x2", "y2"), rows)
