"""Copies of a run's videos and photos with the boxes drawn on."""

import os
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath

import cv2
from PIL import Image as Pillow

from cotube.errors import UsageError, VideoError
from cotube.review.inputs import (
    ResultOrPath,
    VideoJob,
    corrected_run,
    displayed_size,
    for_each,
    rows_by_frame,
)
from cotube.runtime.owned import owned_folder
from cotube.runtime.side_by_side import Progress
from cotube.types import Image, Result, Video
from cotube.video import write_video

_UNTIMED_FPS = 25
_JPEG_QUALITY = 90
_COLOURS = ((0.7, (61, 220, 151)), (0.4, (255, 197, 61)), (float("-inf"), (255, 107, 107)))
"""The lowest score of each colour, as on the review page's timeline."""
_INK = (6, 19, 29)
_PIXELS_PER_LINE = 400
"""Lines and text grow by one step for this many pixels of the frame's longer side."""


@dataclass(frozen=True)
class Rendering:
    """What `render` did with each video, by name."""

    files: Mapping[str, Path]
    problems: Mapping[str, str]
    """Why a video could not be read, or only in part. A partly read one has a file too."""
    rejected: tuple[str, ...]


def render(
    result_or_out: ResultOrPath, directory: str | os.PathLike[str], progress: Progress | None = None
) -> Rendering:
    """Write each video of a run as an H.264 file with its boxes and scores, and each photo as a JPEG.

    Args:
        result_or_out: A run's result or its folder. The hints stored there are applied.
        directory: Where the files go, in the same folders as below CLIPS.
        progress: Called with a step's name, the frames done and their total.
    """
    result, _ = corrected_run(result_or_out)
    directory = Path(directory)
    _check_apart(result, directory)
    kept = [video for video in result.videos if video.status != "rejected"]
    videos = [video for video in kept if video.frame_count]
    names = _file_names(videos, ".jpg" if result.stills else ".mp4")
    with owned_folder(directory, "render") as folder:

        def write(footage: VideoJob) -> None:
            path = folder / names[footage.video.name]
            path.parent.mkdir(parents=True, exist_ok=True)
            images = _boxed_frames(footage, rows_by_frame(result, footage.video.name))
            try:
                if result.stills:
                    (image,) = images
                    Pillow.fromarray(image).save(path, quality=_JPEG_QUALITY)
                else:
                    write_video(path, images, footage.video.fps or _UNTIMED_FPS)
            except VideoError:
                path.unlink(missing_ok=True)
                raise

        unread = for_each(result, videos, write, "Rendering", progress)
    return Rendering(
        files={name: directory / path for name, path in names.items() if name not in unread},
        problems={video.name: video.error for video in kept if video.error} | unread,
        rejected=tuple(video.name for video in result.videos if video.status == "rejected"),
    )


def _check_apart(result: Result, directory: Path) -> None:
    """Keep rendered files away from the sources: they could replace one, or pass for one in a later run."""
    assert result.clips is not None
    clips, target = result.clips.resolve(), directory.resolve()
    passed_over = result.out is not None and target.is_relative_to(result.out.resolve())
    if clips.is_relative_to(target) or (target.is_relative_to(clips) and not passed_over):
        raise UsageError(
            f"Rendering into {directory} would mix boxed copies with the footage in {clips}. "
            "Choose a folder of its own, such as one inside the run's."
        )


def _file_names(videos: Sequence[Video], suffix: str) -> dict[str, PurePosixPath]:
    """Give each video a path that is unique even where a disk ignores case and how accents are composed."""

    def key(path: PurePosixPath) -> str:
        return unicodedata.normalize("NFC", str(path).casefold())

    paths = {video.name: PurePosixPath(video.name) for video in videos}
    for path in paths.values():
        if path.is_absolute() or ".." in path.parts or not path.name:
            raise UsageError(f"The run names a video {path}, which is not below CLIPS. Repeat `cotube run`.")
    taken = {key(parent) for path in paths.values() for parent in path.parents}
    names = {}
    # Those that can keep their names choose first.
    for name, path in sorted(paths.items(), key=lambda item: item[1].suffix != suffix):
        stem = path.stem if path.suffix.lower() == suffix else path.name
        choices = (path.with_name(f"{stem}{f'-{n}' if n > 1 else ''}{suffix}") for n in count(1))
        names[name] = next(choice for choice in choices if key(choice) not in taken)
        taken.add(key(names[name]))
    return dict(sorted(names.items()))


def _boxed_frames(footage: VideoJob, rows: Mapping[int, list[list[float]]]) -> Iterator[Image]:
    for number, frame in enumerate(footage.frames()):
        size = displayed_size(frame)
        image = frame.rgb(size).copy()
        across = size[0] / frame.size[0]
        for x1, y1, x2, y2, score, _ in rows.get(number, ()):
            _draw_box(image, (round(x1 * across), round(y1)), (round(x2 * across) - 1, round(y2) - 1), score)
        yield image


def _draw_box(image: Image, first: tuple[int, int], last: tuple[int, int], score: float) -> None:
    """Outline the pixels from `first` to `last`, with the score on a tag at the top left."""
    colour = next(colour for lowest, colour in _COLOURS if score >= lowest)
    unit = max(1.0, max(image.shape[:2]) / _PIXELS_PER_LINE)
    cv2.rectangle(image, first, last, colour, max(2, round(unit)))
    text, font, scale, weight = (
        f"{score:.2f}",
        cv2.FONT_HERSHEY_SIMPLEX,
        0.15 + 0.15 * unit,
        round(unit / 2 + 0.1),
    )
    (width, height), _ = cv2.getTextSize(text, font, scale, weight)
    margin = round(2 * unit)
    width, height = width + 2 * margin, height + 2 * margin
    left = max(0, min(first[0], image.shape[1] - width))
    top = first[1] - height if first[1] >= height else max(0, first[1])
    cv2.rectangle(image, (left, top), (left + width, top + height), colour, cv2.FILLED)
    cv2.putText(image, text, (left + margin, top + height - margin), font, scale, _INK, weight, cv2.LINE_AA)
