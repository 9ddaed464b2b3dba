"""Building OUT/review, a folder that needs nothing but a browser."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cotube.errors import UsageError
from cotube.evaluation.comparison import paired
from cotube.review.inputs import ResultOrPath, VideoJob, corrected_run, for_each
from cotube.review.media import Media, write_media
from cotube.review.run_data import run_data
from cotube.review.video_data import VideoData, script
from cotube.runtime.owned import owned_folder
from cotube.runtime.side_by_side import Progress
from cotube.types import Result

STATIC = Path(__file__).with_name("static")


@dataclass(frozen=True)
class Page:
    """A review folder that has been built."""

    folder: Path
    truth: Result | None
    media: Mapping[str, Media | str]
    """Each video's pictures, or why it has none."""


def build_review(
    result_or_out: ResultOrPath, truth: ResultOrPath | None = None, progress: Progress | None = None
) -> Path:
    """Build the page for checking and correcting a run, and return OUT/review/index.html.

    A video that can no longer be read is listed on the page with the cause.

    Args:
        result_or_out: A run's result or its folder. The hints stored there are applied.
        truth: True boxes to draw too, in any form that `cotube.load` reads.
        progress: Called with a step's name, the frames done and their total.
    """
    return build_page(result_or_out, truth, progress).folder / "index.html"


def build_page(result_or_out: ResultOrPath, truth: ResultOrPath | None, progress: Progress | None) -> Page:
    """Do what `build_review` does, and return what a server needs to go on from there."""
    result, hints = corrected_run(result_or_out)
    if result.out is None:
        raise UsageError("The result has no folder to hold the page. Pass `out` to `cotube.localize`.")
    known = Result() if truth is None else paired(result, truth)[1]
    review = result.out / "review"
    videos = [video for video in result.videos if video.frame_count]
    summaries: dict[str, dict[str, Any]] = {}
    media: dict[str, Media] = {}
    with owned_folder(review) as folder:
        _copy_static(folder)

        def add(footage: VideoJob) -> None:
            name, data = footage.video.name, VideoData(footage.video, result, hints, known)
            media[name] = write_media(footage, data.thumbnail_frames(), folder, review)
            summary = summaries[name] = data.summary(media[name])
            (folder / summary["details"]).write_text(data.script(), encoding="ascii")

        unread = for_each(result, videos, add, "Making previews", progress)
        for video in (video for video in videos if video.name in unread):
            summaries[video.name] = VideoData(video, result, hints, known).summary(unread[video.name])
        index = run_data(result, [summaries[video.name] for video in videos], truth is not None)
        (folder / "data" / "run.js").write_text(script("const run", index), encoding="ascii")
    return Page(review, None if truth is None else known, media | unread)


def _copy_static(folder: Path) -> None:
    """Copy contents alone: an installed package may be read-only, and the page must not be."""
    for name in ("assets", "data", "media"):
        (folder / name).mkdir()
    for file in (STATIC / "index.html", *(STATIC / "assets").iterdir()):
        shutil.copyfile(file, folder / file.relative_to(STATIC))
