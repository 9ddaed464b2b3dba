"""The pictures of the review page: a preview of each video, and a strip of thumbnails.

Neither has boxes in it, and both are named after their content, so that a later build can reuse them.
"""

import hashlib
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image as Pillow

from cotube.errors import VideoError
from cotube.review.inputs import VideoJob, displayed_size
from cotube.types import Image, Source
from cotube.video import Frame, read_numbered, write_video

PREVIEW_RATE = 25
"""Frame n of any source is at n / PREVIEW_RATE seconds in its preview."""

_VERSION = 2
_PREVIEW_SIDE = 720
_PHOTO_SIDE = 1280
_THUMBNAIL_SIDE = 320
_JPEG_QUALITY = 80
# The page seeks to every frame that it shows, so keyframes are close together and nothing is reordered.
_ENCODER_OPTIONS = {"preset": "superfast", "crf": "30", "g": "12", "bf": "0"}


@dataclass(frozen=True)
class Media:
    """A video's files, as addresses relative to the page."""

    preview: str
    strip: str
    thumbnails: Sequence[int]
    """The frames in the strip."""
    aspect: float
    """Displayed width over height."""


def digest(*parts: object) -> str:
    """Name something after its parts, in letters that are safe in any file name or address."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]


def write_media(footage: VideoJob, thumbnails: Sequence[int], folder: Path, earlier: Path) -> Media:
    """Write a video's preview and strip into `folder`, taking from `earlier` those that still hold."""
    key = _content_key(footage)
    is_photo = footage.video.frame_count == 1
    preview = f"media/{key}.jpg" if is_photo else f"media/{key}.mp4"
    strip = f"media/{digest(key, *thumbnails)}.jpg"
    small: list[Image] = []

    def keeping_thumbnails(frames: Iterable[Frame]) -> Iterator[Frame]:
        for number, frame in enumerate(frames):
            if number in thumbnails:
                small.append(frame.rgb(displayed_size(frame, _THUMBNAIL_SIDE)))
            yield frame

    try:
        if (earlier / preview).is_file() and (earlier / strip).is_file():
            shutil.copyfile(earlier / preview, folder / preview)
        elif is_photo:
            (frame,) = keeping_thumbnails(footage.frames())
            _write_jpeg(folder / preview, [frame.rgb(displayed_size(frame, _PHOTO_SIDE))])
        elif (earlier / preview).is_file():
            # New boxes call for other thumbnails, and the preview is far quicker to decode than the source.
            shutil.copyfile(earlier / preview, folder / preview)
            chosen = read_numbered(Source(footage.video.name, "", folder / preview), thumbnails)
            small.extend(frame.rgb(displayed_size(frame, _THUMBNAIL_SIDE)) for _, frame in chosen)
        else:
            _write_preview(folder / preview, keeping_thumbnails(footage.frames()))
    except VideoError:
        (folder / preview).unlink(missing_ok=True)
        raise
    if small:
        _write_jpeg(folder / strip, small)
    else:
        shutil.copyfile(earlier / strip, folder / strip)
    with Pillow.open(folder / strip) as image:
        return Media(preview, strip, thumbnails, round(len(thumbnails) * image.width / image.height, 4))


def _content_key(footage: VideoJob) -> str:
    source, video = footage.source, footage.video
    try:
        stats = [(path.name, path.stat()) for path in source.images or (source.path,)]
    except OSError as error:
        raise VideoError(
            f"Cannot read {error.filename}: {error.strerror}. Put it back, or run again."
        ) from None
    files = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]
    return digest(_VERSION, video.name, video.width, video.height, video.frame_count, files)


def _write_jpeg(path: Path, images: Sequence[Image]) -> None:
    """Write images one below the other."""
    Pillow.fromarray(np.concatenate(images)).save(path, quality=_JPEG_QUALITY)


def _write_preview(path: Path, frames: Iterator[Frame]) -> None:
    first = next(frames)
    width, height = (side + side % 2 for side in displayed_size(first, _PREVIEW_SIDE))
    images = (frame.rgb((width, height)) for frame in chain([first], frames))
    write_video(path, images, PREVIEW_RATE, _ENCODER_OPTIONS)
