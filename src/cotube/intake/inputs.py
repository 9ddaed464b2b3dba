"""Find a run's inputs, and say what was found."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from cotube.errors import CotubeError, UsageError
from cotube.intake.following import Signatures
from cotube.intake.options import Location, Notify
from cotube.runtime.wording import MOST_NAMED, counted, listed
from cotube.types import Result, Source
from cotube.video import common_parent, discover, has_signature, signature
from cotube.video.photos import may_be_unrelated

Clips = Location | Iterable[Location]


@dataclass(frozen=True)
class Inputs:
    """The footage that a run finds."""

    sources: Mapping[str, Source]
    signatures: Signatures

    @classmethod
    def of(cls, found: Iterable[Source]) -> "Inputs":
        sources = {source.name: source for source in found}
        signed = {name: signature(source) for name, source in sources.items()}
        return cls(sources, Signatures(signed, lambda name, stored: has_signature(sources[name], stored)))

    def sample(self, count: int | None, preferred: Collection[str]) -> list[Source]:
        """Return `count` videos of each label, or all. Content orders them, so each trial takes the same."""
        if count is None:
            return list(self.sources.values())

        def rank(name: str) -> tuple[bool, bool, str]:
            signed = self.signatures.by_name[name]
            return name not in preferred, self.signatures.names[signed][0] != name, signed[::-1]

        by_label = defaultdict(list)
        for name in sorted(self.sources, key=rank):
            by_label[self.sources[name].label].append(name)
        return [
            self.sources[name] for name in sorted(name for own in by_label.values() for name in own[:count])
        ]


def place_of(clips: Clips) -> tuple[Path, list[str] | None]:
    """Return the one path by which CLIPS is known and, of a list, its entries below that path.

    A link to a file keeps its name, as the video's.
    """
    if not isinstance(clips, str | os.PathLike):
        paths = [path.resolve() if ".." in path.parts else path.absolute() for path in map(Path, clips)]
        root = common_parent(paths)
        below = (next(path.relative_to(up) for up in path.parents if up.resolve() == root) for path in paths)
        return root, [path.as_posix() for path in below]
    path = Path(clips)
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a folder that may not be entered
        raise UsageError(f"{path} does not exist. Pass a video file or a folder of videos.")
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name, None


def find_sources(
    clips: Clips, out: Path, label: str | None, no_labels: bool, stills: bool, notify: Notify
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
    if others := collection.passed_over:
        notify(f"Passed over {counted(len(others), 'file')} with no video or image: {listed(others)}")
    return sources


def check_any_read(result: Result) -> None:
    """Fail a run that has nothing to show, so that it replaces no earlier results."""
    if all(video.status == "failed" for video in result.videos):
        causes = "".join(f"\n  {video.name}: {video.error}" for video in result.videos[:MOST_NAMED])
        raise CotubeError(f"No input could be read.{causes}")
    if all(video.status == "failed" or video.analysed == (0, 0) for video in result.videos):
        raise UsageError("No video has a frame between --start and --end. Both count from its first frame.")
