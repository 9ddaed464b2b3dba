"""Find a run's inputs, and say what was found."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

from cotube.errors import CotubeError, UsageError
from cotube.intake.options import Location, Notify
from cotube.runtime.wording import MOST_NAMED, counted, listed
from cotube.types import Result, Source
from cotube.video import discover
from cotube.video.photos import may_be_unrelated


def place_of(clips: Location) -> Path:
    """Return the one path by which CLIPS is known. A link to a file keeps its name, as the video's."""
    path = Path(clips)
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a folder that may not be entered
        raise UsageError(f"{path} does not exist. Pass a video file or a folder of videos.")
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def find_sources(
    clips: Path, out: Path, label: str | None, no_labels: bool, stills: bool, notify: Notify
) -> list[Source]:
    """Find the inputs and give them their labels."""
    if label is not None and no_labels:
        raise UsageError("--label and --no-labels contradict each other. Give one of them.")
    collection = discover(clips, stills=stills, exclude=out)
    sources = list(collection.sources)
    if label is not None or no_labels:
        sources = [replace(source, label=label or "") for source in sources]
    counts = sorted(Counter(source.label for source in sources).items())
    labels = listed([f"{name or 'no label'} ({count:,})" for name, count in counts])
    notify(f"Found {counted(len(sources), 'input' if stills else 'video')}: {labels}")
    if collection.photo_folders:
        notify(f"These folders hold unrelated photos, not frames: {listed(collection.photo_folders)}")
    if doubtful := [source.name for source in sources if may_be_unrelated(source.images)]:
        notify(
            f"These folders are read as videos, but look like unrelated photos: {listed(doubtful)}. "
            "With --stills, each image is read as a photo."
        )
    if collection.skipped_images:
        notify(
            f"Skipped {counted(collection.skipped_images, 'image')}. With --stills, each is read as a photo."
        )
    return sources


def check_any_read(result: Result) -> None:
    """Fail a run that has nothing to show, so that it replaces no earlier results."""
    if all(video.status == "failed" for video in result.videos):
        causes = "".join(f"\n  {video.name}: {video.error}" for video in result.videos[:MOST_NAMED])
        raise CotubeError(f"No input could be read.{causes}")
