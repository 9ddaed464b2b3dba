"""`export`: the steps from a run to a folder, for each kind of format."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from cotube.errors import CotubeError, UsageError
from cotube.exporting import clips, crops, images, segmenting, visits
from cotube.exporting.consent import export_folder
from cotube.exporting.footage import Footage, class_names, gather
from cotube.exporting.options import ExportOptions
from cotube.exporting.split import split
from cotube.exporting.summary import ExportSummary, Reason, omissions
from cotube.formats import coco, cvat, label_studio, mot, voc, yolo
from cotube.formats.exchange import parts_of
from cotube.formats.names import UNLABELLED
from cotube.formats.run import read_run
from cotube.runtime.side_by_side import Progress
from cotube.runtime.wording import listed
from cotube.types import Result

IMAGE_FORMATS = {"yolo": yolo, "coco": coco, "voc": voc}
VIDEO_FORMATS = {"mot": mot, "cvat": cvat, "label-studio": label_studio}
FORMATS = (*IMAGE_FORMATS, "crops", *VIDEO_FORMATS, "visits")
NEXT_STEPS = {
    "cvat": "In CVAT, make a project with the labels in labels.json and a task from each file in videos/. "
    'Upload the file of the same name in annotations/ to it, as "CVAT 1.1".',
    "label-studio": "In Label Studio, serve this folder as the root of local files and add its videos/ as "
    "local storage. Paste config.xml as the labelling interface, and import tasks.json.",
}


def export(
    result: Result | str | os.PathLike[str],
    directory: str | os.PathLike[str],
    format: str = "yolo",
    *,
    progress: Progress | None = None,
    **options: Any,
) -> ExportSummary:
    """Write a run's boxes, with its stored hints applied, and the frames that they belong to.

    Args:
        result: What `localize` returned, or the run's folder.
        directory: An earlier export of this run there is replaced. The user's files are never touched.
        format: `yolo`, `coco` or `voc` for a detector; `crops` for a classifier; `mot`, `cvat` or
            `label-studio` for whole videos; `visits` for a table of tracks.
        progress: Called with a step, the frames done and their total.
        options: The fields of `ExportOptions`.
    """
    name = format.lower().replace("_", "-")
    if name not in FORMATS:
        raise UsageError(f"There is no format {format!r}. Use one of {', '.join(FORMATS)}.")
    known = [field.name for field in fields(ExportOptions)]
    if unknown := sorted(options.keys() - known):
        raise UsageError(f"There is no option {unknown[0]!r}. Use one of {', '.join(known)}.")
    settings, directory = ExportOptions(**options), Path(directory)
    if settings.masks and name not in ("coco", "yolo"):
        raise UsageError(
            f"The format {name} holds no masks. Use --format coco or yolo, or leave out --masks."
        )
    result = result if isinstance(result, Result) else read_run(Path(result))
    if name == "visits":
        with export_folder(result, directory, "visits", settings.overwrite) as staging:
            return replace(visits.write(result, staging, settings), directory=directory)
    footage, left_out = gather(result, settings)
    target = directory.resolve()
    # A later run passes over an export in CLIPS, and would miss the footage in it.
    in_clips = result.clips is not None and target.is_relative_to(result.clips.resolve())
    if in_clips and any(one.source.path.resolve().is_relative_to(target) for one in footage):
        raise UsageError(f"{directory} holds footage of this run. Give the export a folder of its own.")
    if not any(one.tubes for one in footage):
        raise CotubeError(
            "\n".join(["There is no box to export. See `cotube review`.", *omissions(left_out)])
        )
    with export_folder(result, directory, "export", settings.overwrite) as staging:
        write = _write_videos if name in VIDEO_FORMATS else _write_images
        summary = write(footage, name, staging, settings, progress)
    notes = summary.notes
    named = {name for label, name in class_names(result).items() if label}.union(summary.classes)
    if summary.images and (absent := sorted(named - summary.boxes_by_class.keys())):
        notes = (f"No image at all for {listed(absent)}. See `cotube review`.", *notes)
    if any(tube.label == UNLABELLED and not one.video.label for one in footage for tube in one.tubes):
        notes += (
            f'Inputs without a label are the class "{UNLABELLED}". '
            "Put them in a subfolder for each class, or use `cotube run --label NAME`.",
        )
    if result.stills and name in VIDEO_FORMATS:
        notes += ("Each photo became a video of one frame. --format coco makes one set of them.",)
    return replace(
        summary, directory=directory, left_out=dict(left_out + Counter(summary.left_out)), notes=notes
    )


def _write_images(
    footage: Sequence[Footage], format: str, root: Path, options: ExportOptions, progress: Progress | None
) -> ExportSummary:
    layout = IMAGE_FORMATS.get(format)
    classes = sorted({tube.label for one in footage for tube in one.tubes})
    segmenter = segmenting.fine_segmenter(options.weights) if options.masks else None
    if layout:
        pictures, left_out = images.extract(footage, classes, root, options, progress)
    else:
        pictures, left_out = crops.extract(footage, root, options, progress)
    if segmenter:
        pictures = segmenting.outlined(pictures, root, segmenter, progress)
    given = {one.video.name: one.part for one in footage if one.part}
    pictures, notes = split(pictures, [one.video for one in footage], given, options.val)
    for picture in pictures:
        path = root / (layout or crops).image_path(picture)
        path.parent.mkdir(parents=True, exist_ok=True)
        images.waiting(root, picture).rename(path)
    if layout:
        layout.write(root, pictures, classes)
    if layout is yolo and (part := yolo.validation_part(pictures)) != "val":
        notes.append(
            f"The val part is empty, so data.yaml validates on {part}: expect too good a score there."
        )
    return ExportSummary(
        format=format,
        directory=root,
        classes=tuple(classes),
        videos=len({picture.video for picture in pictures}),
        boxes=sum(len(picture.boxes) for picture in pictures),
        images={part: sum(picture.part == part for picture in pictures) for part in parts_of(pictures)},
        boxes_by_class=dict(Counter(label for picture in pictures for label in picture.labels)),
        background=sum(not len(picture.boxes) for picture in pictures),
        left_out=left_out,
        notes=tuple(notes),
    )


def _write_videos(
    footage: Sequence[Footage], format: str, root: Path, options: ExportOptions, progress: Progress | None
) -> ExportSummary:
    layout = VIDEO_FORMATS[format]
    unsearched = sum(int((~one.searched).sum()) for one in footage)
    footage = [one for one in footage if one.searched.any()]
    classes = sorted({name for one in footage for name in [tube.label for tube in one.tubes] or [one.label]})
    described = [clips.as_clip(one, options, to_edit=layout is not mot) for one in footage]
    tracks = [track for clip in described for track in clip.tracks]
    left_out = Counter({Reason.UNSEARCHED: unsearched})
    if layout is mot:
        clips.write_frames(
            footage, described, lambda clip, frame: root / mot.image_path(clip, frame), progress
        )
        left_out[Reason.IGNORED] = sum(int((~track.sure).sum()) for track in tracks)
    else:
        clips.write_copies(footage, described, lambda clip: root / layout.video_path(clip), progress)
    layout.write(root, described, classes)
    return ExportSummary(
        format=format,
        directory=root,
        classes=tuple(classes),
        videos=len(described),
        boxes=sum(len(track.frames) for track in tracks),
        left_out=left_out,
        notes=(NEXT_STEPS[format],) if format in NEXT_STEPS else (),
    )
