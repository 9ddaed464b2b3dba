"""Find the videos below CLIPS, and their labels."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cotube.errors import UsageError
from cotube.runtime.wording import listed
from cotube.types import Source
from cotube.video.labels import labels_of
from cotube.video.layouts import benchmark_sources
from cotube.video.listing import Folder, is_image, is_video, name_of, walk
from cotube.video.photos import are_unrelated

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Collection:
    """What a search found."""

    sources: tuple[Source, ...]
    """Sorted by name."""
    skipped_images: int = 0
    """Images that are no video's frames, and that `stills` would read."""
    photo_folders: tuple[str, ...] = ()
    """The folders that were skipped because their images are unrelated photos."""
    passed_over: tuple[str, ...] = ()
    """The files that are neither a video nor an image, and cameras' side files, but no hidden ones."""
    root: Path = Path()
    """What the names lie below: CLIPS, or the common parent of a list."""


def discover(
    clips: Location | Iterable[Location], *, stills: bool = False, exclude: Location | None = None
) -> Collection:
    """Find the videos in a folder, at any depth, or take one file, or a list of files and folders.

    Args:
        stills: Let each image in a folder stand alone. Video files are read either way.
        exclude: A folder to leave out, such as the one that results go to.

    Raises:
        UsageError: There is nothing to read.
    """
    if isinstance(clips, str | os.PathLike):
        root = _existing(clips)
        if root.is_dir() and (benchmark := benchmark_sources(root)):
            return Collection(tuple(single_frames(benchmark, root) if stills else benchmark), root=root)
        paths = [root]
    else:
        root, paths = _below_parent(clips)

    sources = [source_of_file(path, name_of(path, root)) for path in paths if not path.is_dir()]
    left_out = None if exclude is None else Path(exclude)
    walked = {folder.path: folder for path in paths if path.is_dir() for folder in walk(path, left_out)}
    folders = list(walked.values())
    above_media = {parent for one in folders if one.videos or one.images for parent in one.path.parents}
    skipped, photo_folders = 0, []
    for folder in folders:
        sources += [Source(name_of(path, root), "", path) for path in folder.videos]
        if stills:
            sources += [Source(name_of(path, root), "", path, (path,)) for path in folder.images]
            continue
        frames = _frames(folder, folder.path in above_media)
        if frames and are_unrelated(frames):
            photo_folders.append(name_of(folder.path, root))
            frames = ()
        if frames:
            sources.append(Source(name_of(folder.path, root), "", folder.path, frames))
        skipped += len(folder.images) - len(frames)
    others = sorted(name_of(path, root) for folder in folders for path in folder.others)
    if not sources:
        raise UsageError(_nothing_found(root, skipped, others))
    return Collection(_labelled(sources, root), skipped, tuple(sorted(photo_folders)), tuple(others), root)


def common_parent(paths: Iterable[Location]) -> Path:
    """Return the folder below which `discover` names these files and folders."""
    return _below_parent(paths)[0]


def source_of_file(path: Path, name: str) -> Source:
    """Take a file for a photo if it is one, and else for a video."""
    return Source(name, "", path, (path,) if path.is_file() and is_image(path) and not is_video(path) else ())


def frames_among(images: Sequence[Path], *, unnumbered: bool = True) -> tuple[Path, ...]:
    """Return a folder's numbered images without a cover among them, or else all if `unnumbered` will do."""
    numbered = tuple(path for path in images if re.search(r"\d", path.stem))
    if len(numbered) > max(len(images) / 2, 1):
        return numbered
    return tuple(images) if unnumbered else ()


def single_frames(sources: Sequence[Source], root: Path) -> list[Source]:
    """Return each image of a benchmark as a photo."""
    labels = {path: source.label for source in sources for path in source.images}
    singles = [Source(name_of(path, root), label, path, (path,)) for path, label in labels.items()]
    return sorted(singles, key=lambda source: source.name)


def _existing(location: Location) -> Path:
    if not os.path.exists(location):  # noqa: PTH110 - Path.exists raises on a folder that may not be entered
        raise UsageError(f"{location} does not exist. Pass a video file or a folder of videos.")
    return Path(location)


def _below_parent(locations: Iterable[Location]) -> tuple[Path, list[Path]]:
    """Links below the common parent keep their names, as they do in a folder that is searched."""
    given = [_existing(location).absolute() for location in locations]
    if not given:
        raise UsageError("The list of videos is empty. Pass at least one file or folder.")
    paths = [path.resolve() if ".." in path.parts else path for path in given]
    try:
        parent = Path(os.path.commonpath([path.parent for path in paths]))
    except ValueError:
        raise UsageError("The listed videos are on different drives. Put them below one folder.") from None
    root = parent.resolve()
    return root, [root / path.relative_to(parent) for path in paths]


def _labelled(sources: Sequence[Source], root: Path) -> tuple[Source, ...]:
    once = sorted({source.path: source for source in sources}.values(), key=lambda source: source.name)
    if root.absolute().name.upper() == "DCIM":
        return tuple(once)
    labels = labels_of([source.name for source in once])
    return tuple(replace(source, label=labels[source.name]) for source in once)


def _frames(folder: Folder, above_media: bool) -> tuple[Path, ...]:
    """The images that may be frames: not posters beside or above videos."""
    return () if folder.videos else frames_among(folder.images, unnumbered=not above_media)


def _nothing_found(root: Path, skipped: int, others: Sequence[str]) -> str:
    if skipped:
        return (
            f"{root} has no videos: its {skipped:,} images look like unrelated photos, not frames. "
            "Add --stills to find the object in each photo."
        )
    only = f", only {listed(others)}" if others else ""
    return (
        f"{root} has no videos{only}. "
        "Pass a video file, or a folder with videos or .jpg or .png frames in it."
    )
