"""What the writers of other tools' formats share: the records that they are given, and their files."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from cotube.formats.file_names import frame_name, video_name
from cotube.types import Floats, Integers, Mask, Size, Stretch

Outline = tuple[Floats, ...]
"""A mask, as the (N, 2) corners of a polygon for each of its pieces."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Picture:
    """One image of a data set."""

    video: str
    stem: str
    frame: int
    size: Size
    boxes: Floats
    """(K, 4), with K = 0 for background."""
    labels: tuple[str, ...]
    """The class of each box."""
    chance: float = 1.0
    """That its labels are fully right."""
    pinned: bool = False
    """Whether a person chose this frame."""
    track: int | None = None
    """The instance that it shows, if it is a crop."""
    outlines: tuple[Outline, ...] = ()
    """One for each box, or none at all."""
    part: str = "train"

    @property
    def name(self) -> str:
        return frame_name(self.stem, self.frame) + ("" if self.track is None else f"-{self.track}")


@dataclass(frozen=True, kw_only=True, eq=False)
class Track:
    """One object's boxes, on every frame or on keyframes to interpolate between."""

    label: str
    frames: Integers
    boxes: Floats
    sure: Mask
    last: Mask
    """True where the object is out of view on the next frame."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Clip:
    """One video that is exported whole, at a constant frame rate."""

    video: str
    stem: str
    size: Size
    frame_count: int
    rate: int
    tracks: tuple[Track, ...]
    """Their frames count from the first that is exported."""
    stretch: Stretch | None = None
    """The video's frames that it holds, if not all."""

    @property
    def name(self) -> str:
        return video_name(self.stem, self.stretch)


def parts_of(pictures: Iterable[Picture]) -> tuple[str, ...]:
    """Return the parts of a data set. It has `test` only if the user's folders do."""
    return ("train", "val", "test") if any(it.part == "test" for it in pictures) else ("train", "val")


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 with the same line ends on every system, making the folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, content: Any) -> None:
    """Write ASCII, since readers such as pycocotools open files in the system's encoding."""
    write_text(path, json.dumps(content) + "\n")


def write_xml(path: Path, root: ElementTree.Element) -> None:
    """Write ASCII with no declaration, which every parser takes as bytes or as text."""
    ElementTree.indent(root)
    write_text(path, ElementTree.tostring(root).decode("ascii") + "\n")


def add_fields(parent: ElementTree.Element, tag: str, /, **fields: object) -> ElementTree.Element:
    """Add an element that has one child with text for each field."""
    element = ElementTree.SubElement(parent, tag)
    for name, value in fields.items():
        ElementTree.SubElement(element, name).text = str(value)
    return element
