"""The default export's images, the share that is fully right, and the IoU of masks. Prints Markdown.

usage: python benchmarks/export.py FIELD RUNS [--scenes NAME ...] [--chance P ...] [--masks RUN MASKS]

RUNS has a finished run for each scene, as benchmarks/field.py leaves them. An image is fully right if its
boxes match the true ones one to one, at an IoU above 0.5. Frames with hints or without truth are not judged.
MASKS has a PNG for some frames of RUN's videos: that of frame 4 of bus/a.mp4 is bus/a/4.png.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import PIL.Image
from pycocotools import mask as coco_masks
from scenes import field_scenes, table

import cotube
from cotube.exporting import ExportOptions, selection
from cotube.exporting.footage import rows_of
from cotube.formats.hints import stored_hints

ENOUGH = 20
"""Images from a scene."""


def figures(scene, out, min_score):
    """Return the images exported, those judged, and the share of those that are fully right."""
    result, hints = cotube.load(out), stored_hints(out)
    with TemporaryDirectory() as folder:
        try:
            images = sum(cotube.export(result, folder, "coco", min_score=min_score).images.values())
        except cotube.CotubeError as error:
            if "to export" not in str(error):
                raise
            return 0, 0, np.nan
        exported = cotube.load(folder)
    right = []
    for video in result.videos:
        hinted = hints.boxes_by_frame(video.name)
        for frame, boxes in exported.boxes_by_frame(video.name).items():
            if frame not in hinted and (true := scene.truth.get((video.name, frame))) is not None:
                right.append(len(boxes) == len(true) and scene.right(boxes, true).all())
    return images, len(right), 100 * np.mean(right) if right else np.nan


def mask_overlaps(out, masks, step):
    """Return the IoU of the exported polygons with each true mask, unfiltered. A frame with no box gets 0."""
    result = cotube.load(out)
    files = {
        (video.name, int(file.stem)): file
        for video in result.videos
        for file in sorted((masks / video.name).with_suffix("").glob("*.png"), key=lambda it: int(it.stem))[
            ::step
        ]
    }
    tubes = (
        rows_of(it, np.array([(it.video, n) in files for n in it.frames.tolist()])) for it in result.tubes
    )
    everything = {
        "min_score": 0,
        "min_change": 0,
        "balance": np.inf,
        "keep_unlabelled": True,
        "background": 0,
    }
    with TemporaryDirectory() as folder:
        cotube.export(replace(result, tubes=tuple(tubes)), folder, "coco", masks=True, val=0, **everything)
        content = json.loads(Path(folder, "annotations", "instances_train.json").read_text())
    keys = {image["id"]: (image["source_video"], image["source_frame"]) for image in content["images"]}
    polygons = defaultdict(list)
    for annotation in content["annotations"]:
        polygons[keys[annotation["image_id"]]] += annotation["segmentation"]
    overlaps = []
    for key, file in files.items():
        if (true := np.asarray(PIL.Image.open(file)) > 0).any():
            found = np.zeros_like(true)
            if polygons[key]:
                found = (
                    coco_masks.decode(coco_masks.merge(coco_masks.frPyObjects(polygons[key], *true.shape)))
                    > 0
                )
            overlaps.append((found & true).sum() / (found | true).sum())
    return overlaps


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("field", type=Path)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--scenes", nargs="*", help="with no names, none")
    parser.add_argument("--chance", nargs="+", type=float, help="values of LEAST_CHANCE to try")
    parser.add_argument("--min-score", type=float, default=ExportOptions.min_score)
    parser.add_argument("--masks", nargs=2, type=Path, metavar=("RUN", "MASKS"))
    parser.add_argument("--mask-step", type=int, default=1, help="use only every so many true masks")
    options = parser.parse_args()
    scenes = [it for it in field_scenes(options.field) if options.scenes is None or it.name in options.scenes]
    scenes = [it for it in scenes if (options.runs / it.name).exists()]
    for least in (options.chance or [selection.LEAST_CHANCE]) if scenes else ():
        selection.LEAST_CHANCE = least
        rows, groups = {}, defaultdict(list)
        for scene in scenes:
            rows[scene.name] = figures(scene, options.runs / scene.name, options.min_score)
            for group in scene.group, *["few and many"] * (scene.group in ("few", "many")), "all":
                groups[group].append(rows[scene.name])
        print(f"\nAt a chance of {least} or more:\n")
        table(["Scene", "Images", "Judged", "Fully right"], rows)
        print()
        means = {
            name: (len(own), sum(row[0] >= ENOUGH for row in own), np.nanmean([row[2] for row in own]))
            for name, own in groups.items()
        }
        table(["Group", "Scenes", f"With {ENOUGH} images or more", "Fully right, mean of scenes"], means)
    if options.masks:
        overlaps = mask_overlaps(*options.masks, options.mask_step)
        print(f"\nMean mask IoU: {100 * np.mean(overlaps):.1f}, on {len(overlaps)} frames")


if __name__ == "__main__":
    main()
