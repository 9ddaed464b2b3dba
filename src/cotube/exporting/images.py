"""The images of a data set: decode the chosen frames, drop near-duplicates, and add background."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from cotube.errors import CotubeError
from cotube.exporting.balance import surplus
from cotube.exporting.duplicates import Novelty, is_blank, look_at
from cotube.exporting.footage import Footage
from cotube.exporting.options import ExportOptions
from cotube.exporting.selection import rank_background, select
from cotube.exporting.split import recordings
from cotube.exporting.summary import Reason, omissions
from cotube.exporting.threads import Threads, save_images
from cotube.formats.exchange import Picture
from cotube.runtime.side_by_side import Progress
from cotube.types import Floats, Image

Written = tuple[list[Picture], Counter[Reason]]
"""The pictures that wait in a folder as `NAME.jpg`, and the counts of what was left out."""


def extract(
    footage: Sequence[Footage],
    classes: Collection[str],
    folder: Path,
    options: ExportOptions,
    progress: Progress | None,
) -> Written:
    """Write the frames worth training on, decoding each video once."""
    selections = [select(one, classes, options) for one in footage]
    left_out: Counter[Reason] = sum((selection.left_out for selection in selections), Counter())
    boxed = sum(len(selection.boxed) for selection in selections)

    # The room for background is known only once duplicates are gone, so take the most there could be.
    ranked = rank_background(footage, selections)
    offered = ranked[: _room(boxed, options.background, len(ranked))].tolist()
    wanted = [selection.boxed.tolist() for selection in selections]
    for index, frame in offered:
        wanted[index].append(frame)

    work = Threads(boxed + len(offered), progress)
    series: dict[str, list[tuple[Footage, list[int], Floats]]] = defaultdict(list)
    for one, frames, selection in zip(footage, wanted, selections, strict=True):
        if frames:
            series[series_of(one)].append((one, sorted(frames), selection.chances))
    written = work.map(lambda it: _write(it, folder, options, work), list(series.values()))
    kept, left_out = balanced([*written, ([], left_out)], footage, folder, options)

    pictures = {(picture.video, picture.frame): picture for picture in kept}
    empty = [key for index, frame in offered if (key := (footage[index].video.name, frame)) in pictures]
    spare = empty[_room(len(pictures) - len(empty), options.background, len(empty)) :]
    for key in spare:
        waiting(folder, pictures.pop(key)).unlink()
    left_out[Reason.SPARE_BACKGROUND] = len(ranked) - len(offered) + len(spare)
    return list(pictures.values()), +left_out


def series_of(footage: Footage) -> str:
    """Name the frames that are compared for duplicates. A folder of photos repeats itself as a video does."""
    name = footage.video.name
    return name.rpartition("/")[0] + "/" if footage.video.frame_count == 1 and footage.source.images else name


def waiting(folder: Path, picture: Picture) -> Path:
    """Return where an image waits for its part, which depends on the videos that give any."""
    return folder / f"{picture.name}.jpg"


def balanced(
    written: Sequence[Written], footage: Sequence[Footage], folder: Path, options: ExportOptions
) -> Written:
    """Join what each series gave, in order, and remove what floods a class."""
    pictures = sorted((it for own, _ in written for it in own), key=lambda it: (it.video, it.frame))
    left_out: Counter[Reason] = sum((counts for _, counts in written), Counter())
    if not any(picture.labels for picture in pictures):
        raise CotubeError(
            "\n".join(["No frame with a box is fit to export. Left out:", *omissions(left_out)])
        )
    dropped = set(surplus(pictures, recordings([one.video for one in footage]), options.balance))
    for picture in dropped:
        waiting(folder, picture).unlink()
    return [it for it in pictures if it not in dropped], left_out + Counter({Reason.FLOOD: len(dropped)})


def _room(boxed: int, share: float, available: int) -> int:
    return math.ceil(min(round(boxed * share, 6), available)) if boxed else 0


def _write(
    videos: Iterable[tuple[Footage, list[int], Floats]], folder: Path, options: ExportOptions, work: Threads
) -> Written:
    pictures = []
    left_out: Counter[Reason] = Counter()

    def new_images() -> Iterator[tuple[Path, Image]]:
        novelty = Novelty(options.min_change)
        for one, numbers, chances in videos:
            boxes_on: dict[int, list[Floats]] = defaultdict(list)
            labels_on: dict[int, list[str]] = defaultdict(list)
            for tube in one.tubes:
                for number, box in zip(tube.frames.tolist(), tube.boxes, strict=True):
                    boxes_on[number].append(box)
                    labels_on[number].append(tube.label)
            pinned = one.pinned
            for number, frame in work.frames(one, numbers):
                boxes = np.array(boxes_on[number], dtype=np.float32).reshape(-1, 4)
                if frame.lost:
                    left_out[Reason.LOST] += 1
                    continue
                if not novelty.admit(look_at(frame, one.region, boxes), regardless=bool(pinned[number])):
                    left_out[Reason.DUPLICATE] += 1
                    continue
                image = one.shown(frame)
                if not one.hinted[number] and any(is_blank(image, box) for box in boxes):
                    left_out[Reason.BLANK] += 1
                else:
                    picture = Picture(
                        video=one.video.name,
                        stem=one.stem,
                        frame=number,
                        size=one.size,
                        labels=tuple(labels_on[number]),
                        boxes=boxes,
                        chance=float(chances[number]),
                        pinned=bool(pinned[number]),
                    )
                    pictures.append(picture)
                    yield waiting(folder, picture), image

    save_images(new_images())
    return pictures, left_out
