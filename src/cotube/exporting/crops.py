"""Each instance cut out, for a classifier."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from cotube.arrays import cropped
from cotube.exporting.duplicates import Novelty, is_blank, look_into
from cotube.exporting.footage import Footage
from cotube.exporting.images import Written, balanced, series_of, waiting
from cotube.exporting.options import ExportOptions
from cotube.exporting.selection import select_boxes
from cotube.exporting.summary import Reason
from cotube.exporting.threads import Threads, save_images
from cotube.formats.exchange import Picture
from cotube.formats.file_names import folder_name
from cotube.method.segmentation.prompts import whole_pixels
from cotube.runtime.side_by_side import Progress
from cotube.types import Image, Tube

Rows = dict[int, list[tuple[Tube, int]]]
"""By frame, each box's tube and its row there."""


def image_path(picture: Picture) -> str:
    """Return where a crop belongs: the layout of torchvision's `ImageFolder`, once for each part."""
    return f"{picture.part}/{folder_name(picture.labels[0])}/{picture.name}.jpg"


def extract(
    footage: Sequence[Footage], folder: Path, options: ExportOptions, progress: Progress | None
) -> Written:
    """Write the sure boxes that differ from the earlier ones of their track."""
    left_out: Counter[Reason] = Counter()
    series: dict[str, list[tuple[Footage, Rows]]] = defaultdict(list)
    for one in footage:
        rows: Rows = defaultdict(list)
        for tube in one.tubes:
            fit, dropped = select_boxes(one, tube, options)
            left_out += dropped
            for row in np.flatnonzero(fit).tolist():
                rows[int(tube.frames[row])].append((tube, row))
        if rows:
            series[series_of(one)].append((one, rows))
    work = Threads(sum(len(rows) for own in series.values() for _, rows in own), progress)
    written = work.map(lambda it: _write(it, folder, options, work), list(series.values()))
    return balanced([*written, ([], left_out)], footage, folder, options)


def _write(
    videos: Iterable[tuple[Footage, Rows]], folder: Path, options: ExportOptions, work: Threads
) -> Written:
    pictures = []
    left_out: Counter[Reason] = Counter()

    def new_images() -> Iterator[tuple[Path, Image]]:
        novelties: dict[int, Novelty] = defaultdict(lambda: Novelty(options.min_change))
        for one, rows in videos:
            pinned = one.pinned
            for number, frame in work.frames(one, sorted(rows)):
                image = frame.rgb()
                for tube, row in rows[number]:
                    box = whole_pixels(tube.boxes[row], image)
                    crop = cropped(image, box)
                    if frame.lost:
                        left_out[Reason.LOST] += 1
                    elif not one.hinted[number] and is_blank(image, box):
                        left_out[Reason.BLANK] += 1
                    elif not novelties[tube.track].admit(look_into(crop), regardless=bool(pinned[number])):
                        left_out[Reason.DUPLICATE] += 1
                    else:
                        picture = Picture(
                            video=one.video.name,
                            stem=one.stem,
                            frame=number,
                            size=one.size,
                            labels=(tube.label,),
                            boxes=box[None],
                            chance=float(tube.scores[row]),
                            pinned=bool(pinned[number]),
                            track=tube.track,
                        )
                        pictures.append(picture)
                        yield waiting(folder, picture), crop

    save_images(new_images())
    return pictures, left_out
