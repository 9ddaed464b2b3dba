"""Walk a folder tree for video and image files."""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import PIL.Image

from cotube.runtime.owned import MANIFEST
from cotube.video.container import holds_video
from cotube.video.stacks import stack_in

VIDEO_SUFFIXES = re.compile(
    r"\.(mp4|m4v|mov|qt|3gp|3g2|f4v|mkv|webm|avi|divx|wmv|asf|flv|ogv|mxf|dv|nut|rm|rmvb|wtv|dav|ivf|obu|y4m"
    r"|mpe?g|mpe|m[12p]v|vob|tod|m2ts?|h?26[456]|hevc|mjpe?g)",
    re.IGNORECASE,
)
IMAGE_SUFFIXES = re.compile(
    r"\.(jpe?g|jpe|jfif|png|bmp|gif|tiff?|webp|p[pgbn]m|avif|jp2|tga|hei[cf]|hif)", re.IGNORECASE
)
SIDE_SUFFIXES = (".thm", ".lrv", ".lrf", ".part", ".crdownload")
"""Cameras' small copies of their clips, and unfinished downloads."""
SHARED_SUFFIXES = (".ts", ".mts", ".mod")
"""Camcorders use these, and so does source code."""
HOUSEKEEPING = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir", "#recycle"}
MASK_FOLDERS = ("Annotations", "Segmentation")
"""How the names of a data set's mask folders begin, beside its `JPEGImages`."""
THUMBNAILS = re.compile(r"(^|/)(THMBNL|AVCHDTN|MISC/THM|(M4ROOT|XDROOT)/Sub)$", re.IGNORECASE)
"""Where cameras keep small copies of their clips."""


class Folder(NamedTuple):
    """A folder's files, each kind in natural order."""

    path: Path
    videos: list[Path]
    images: list[Path]
    others: list[Path]


def walk(root: Path, exclude: Path | None = None) -> Iterator[Folder]:
    """Yield each folder once, under its own name rather than a link's where it has both.

    A folder that cannot be listed is given as its own one video, so that reading it reports the cause.
    """
    seen = {*root.resolve().parents}
    if exclude is not None and exclude.resolve() != root.resolve():
        seen.add(exclude.resolve())
    waiting = deque([root])
    while waiting:
        path = waiting.popleft()
        if (real := path.resolve()) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(path) as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError:
            yield Folder(path, [path], [], [])
            continue
        generated = any(name.startswith(MANIFEST) for name in entries)
        if path != root and (generated or entries.keys() >= {"run.json", "boxes.csv"}):
            continue
        if "JPEGImages" in entries:
            entries = {name: entry for name, entry in entries.items() if not name.startswith(MASK_FOLDERS)}
        folder = Folder(path, [], [], [])
        for name in sorted(entries, key=natural_key):
            if not name.startswith(".") and name not in HOUSEKEEPING:
                _sort_entry(entries[name], folder, waiting)
        yield folder


def _sort_entry(entry: os.DirEntry[str], folder: Folder, waiting: deque[Path]) -> None:
    path = folder.path / entry.name
    with suppress(OSError):  # A link that leads to itself.
        if entry.is_dir():
            if not THUMBNAILS.search(f"{folder.path.name}/{entry.name}"):
                (waiting.append if entry.is_symlink() else waiting.appendleft)(path)
        elif entry.is_file() or not path.exists():  # A dangling link is reported; a pipe is passed over.
            if is_video(path):
                folder.videos.append(path)
            else:
                (folder.images if is_image(path) else folder.others).append(path)


def is_image(path: Path) -> bool:
    """Whether a file is named like an image."""
    return bool(IMAGE_SUFFIXES.fullmatch(path.suffix))


def is_video(path: Path) -> bool:
    """Whether a file is meant as a video. Unless it is named like one, its content tells."""
    suffix = path.suffix.lower()
    if VIDEO_SUFFIXES.fullmatch(suffix) or stack_in(path):
        return True
    if suffix == ".gif":
        with (
            suppress(OSError, PIL.Image.DecompressionBombError),
            PIL.Image.open(path, formats=["GIF"]) as image,
        ):
            return getattr(image, "is_animated", False)
    if is_image(path) or suffix in SIDE_SUFFIXES:
        return False
    try:
        with path.open("rb") as file:
            head = file.read(4096)
    except OSError:
        return suffix in SHARED_SUFFIXES
    if suffix in SHARED_SUFFIXES:
        return not head or b"\0" in head
    return (b"\0" in head or head.startswith(b"YUV4MPEG2")) and holds_video(path)


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sort `2.jpg` before `10.jpg`, whatever the letter case."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def name_of(path: Path, root: Path) -> str:
    """Return the path below the root, or the root's own name, as text that UTF-8 can hold."""
    name = root.resolve().name if path == root and root.name in ("", "..") else path.name
    name = name if path == root else path.relative_to(root).as_posix()
    return os.fsencode(name).decode(errors="backslashreplace")
