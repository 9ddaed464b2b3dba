"""The mask of what each box holds, from the segmenter."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image

from cotube.arrays import resized
from cotube.boxes import extent
from cotube.errors import UsageError
from cotube.exporting.images import waiting
from cotube.formats.exchange import Outline, Picture
from cotube.formats.polygons import traced
from cotube.formats.run import read_run
from cotube.method.segmentation.prompts import SHARPNESS, segment_box, whole_pixels
from cotube.networks.segmenter import MASK_SIDE, Segmenter
from cotube.runtime.side_by_side import Progress
from cotube.types import Floats, Image, Mask, Result
from cotube.video import read_again, sources_of

FINE_SIDE = 512
"""The least number of cells along a box on which its polygon is traced, so that a small one is not jagged."""


def masks(
    result: Result | str | os.PathLike[str],
    video: str,
    frame: int,
    *,
    weights: str | os.PathLike[str] | None = None,
) -> Mask:
    """Return (K, H, W) masks for a frame's K boxes, in the order of `result.boxes_by_frame(video)[frame]`.

    Args:
        result: What `localize` returned, or the run's folder.
        weights: The folder that `localize` takes, where the segmenter cannot be downloaded.
    """
    result = result if isinstance(result, Result) else read_run(Path(result))
    record = next((it for it in result.videos if it.name == video), None)
    if record is None:
        raise UsageError(f"This run has no video {video!r}. Give its path below CLIPS, as in boxes.csv.")
    if not 0 <= frame < record.frame_count:
        raise UsageError(f"{video} has no frame {frame}. It has {record.frame_count}, counted from 0.")
    boxes = [box for tube in result.tubes_by_video.get(video, ()) for box in tube.boxes[tube.frames == frame]]
    found = np.zeros((len(boxes), record.height, record.width), bool)
    if boxes:
        ((_, decoded),) = read_again(sources_of(result)[video], record, [frame])
        image, segmenter = decoded.rgb(), fine_segmenter(weights)
        for mask, box in zip(found, boxes, strict=True):
            x1, y1, x2, y2 = (pixels := whole_pixels(box, image)).astype(int)
            mask[y1:y2, x1:x2] = _mask_in(image, pixels, segmenter, zoom=1)
    return found


def fine_segmenter(weights: str | os.PathLike[str] | None) -> Segmenter:
    """Return the segmenter at its larger size, ready for use."""
    segmenter = Segmenter(None if weights is None else Path(weights), MASK_SIDE)
    segmenter.prepare()
    return segmenter


def outlined(
    pictures: Sequence[Picture], folder: Path, segmenter: Segmenter, progress: Progress | None
) -> list[Picture]:
    """Add their outlines to the pictures that wait in a folder."""
    done = []
    for picture in pictures:
        with PIL.Image.open(waiting(folder, picture)) as opened:
            image = np.asarray(opened)
        done.append(replace(picture, outlines=tuple(outline(image, box, segmenter) for box in picture.boxes)))
        if progress:
            progress("Drawing masks", len(done), len(pictures))
    return done


def outline(image: Image, box: Floats, segmenter: Segmenter) -> Outline:
    """Return a box's mask as polygons in pixels, or the box itself if nothing stands out in it."""
    pixels = whole_pixels(box, image)
    zoom = int(np.ceil(FINE_SIDE / extent(pixels).max()))
    pieces = traced(_mask_in(image, pixels, segmenter, zoom))
    corners = box[[[0, 1], [2, 1], [2, 3], [0, 3]]]
    return tuple((piece / zoom + pixels[:2]).clip(box[:2], box[2:]) for piece in pieces) or (corners,)


def _mask_in(image: Image, box: Floats, segmenter: Segmenter, zoom: int) -> Mask:
    """Let the segmenter's answers vote on a box of whole pixels, with `zoom` cells along each pixel."""
    answers = segment_box(image, box, segmenter)
    weights = answers.agreement(box).astype(np.float64).clip(1e-6) ** SHARPNESS
    votes = np.tensordot(weights / weights.sum(), answers.masks, 1).astype(np.float32)
    whole = resized(votes, extent(answers.region)[::-1] * zoom)
    x1, y1, x2, y2 = ((box - np.tile(answers.region[:2], 2)) * zoom).astype(int)
    return whole[y1:y2, x1:x2] > 0.5
