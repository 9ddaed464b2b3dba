"""What the readers of other tools' formats share: checked numbers, and the `Result` that they fill."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from cotube.errors import FormatError
from cotube.types import Result, Size, Tube, Video

MOST_FRAMES = 10_000_000
"""Four days of video. A short file can state a long range, and each frame in it takes memory."""
FRACTIONS = (1, 1)
"""The size of a picture whose boxes are known only as fractions of it."""
CLASSES = "classes"


class Annotations:
    """Gathers boxes from any number of files into a `Result`.

    Its `videos` have the sizes that the files state, and its `settings` the classes that they list.
    """

    def __init__(self) -> None:
        self.classes: set[str] = set()
        self._tracks: dict[tuple[str, str, str, int], dict[int, Sequence[float]]] = defaultdict(dict)
        self._repeats: Counter[tuple[str, str, str, int]] = Counter()
        self._seen: dict[str, set[int]] = defaultdict(set)
        self._boxed: dict[str, set[int]] = defaultdict(set)
        self._ignored: dict[str, set[int]] = defaultdict(set)
        self._sizes: dict[str, Size] = {}
        self._scales: dict[tuple[str, int], tuple[float, float]] = {}

    def see(self, video: str, frames: Sequence[int], size: Size | None = None) -> None:
        """Note frames that were annotated, so that those with no box are empty, and their stated size."""
        if again := self._seen[video].intersection(frames):
            raise ValueError(
                f"frame {min(again)} of {video} is annotated a second time, here or in another file"
            )
        self._seen[video].update(frames)
        if size and (first := self._sizes.setdefault(video, size)) != size:
            self._scales |= {(video, frame): (first[0] / size[0], first[1] / size[1]) for frame in frames}

    def ignore(self, video: str, frame: int) -> None:
        """Note a region to ignore: its frame may hold more objects than its boxes."""
        self._ignored[video].add(frame)

    def add(self, video: str, frame: int, box: Sequence[float], label: str, track: Any = "") -> None:
        """Add an `x1, y1, x2, y2` box. Boxes that share a frame go to different tubes."""
        if box[2] < box[0] or box[3] < box[1]:
            raise ValueError(f"a box on frame {frame} of {video} has a negative width or height")
        if box[2] == box[0] or box[3] == box[1]:
            return self.ignore(video, frame)
        name = "" if track in (None, -1, "-1") else str(track).removesuffix(".0")
        self._boxed[video].add(frame)
        self._tracks[video, label, name, self._repeats[video, label, name, frame]][frame] = box
        self._repeats[video, label, name, frame] += 1

    def result(self) -> Result:
        """Return all that was gathered, with each video's tubes numbered in order of appearance."""
        tubes = []
        numbers: Counter[str] = Counter()
        ordered = sorted(self._tracks.items(), key=lambda it: (it[0][0], min(it[1])))
        for (video, label, individual, repeat), boxes in ordered:
            frames = sorted(boxes)
            scales = [self._scales.get((video, frame), (1, 1)) * 2 for frame in frames]
            tubes.append(
                Tube(
                    video=video,
                    label=label,
                    track=numbers[video],
                    frames=np.array(frames, dtype=np.int64),
                    times=np.full(len(frames), np.nan),
                    boxes=np.multiply([boxes[frame] for frame in frames], scales).astype(np.float32),
                    scores=np.ones(len(frames), dtype=np.float32),
                    individual="" if repeat else individual,
                )
            )
            numbers[video] += 1
        empty = {name: own - self._boxed[name] - self._ignored[name] for name, own in self._seen.items()}
        partial = {name: own & self._boxed[name] for name, own in self._ignored.items()}
        return Result(
            tubes=tuple(tubes),
            empty={video: frozenset(frames) for video, frames in empty.items() if frames},
            partial={video: frozenset(frames) for video, frames in partial.items() if frames},
            videos=tuple(Video(name=name, width=w, height=h) for name, (w, h) in sorted(self._sizes.items())),
            settings={CLASSES: sorted(self.classes)},
        )


def xml_files(path: Path, tag: str) -> list[Path]:
    """Return `path`, or the files in it and in its subfolders, that are XML with this root element."""
    files = []
    for file in sorted([*path.glob("*.xml"), *path.glob("*/*.xml")]) if path.is_dir() else [path]:
        if file.suffix.lower() == ".xml" and file.is_file():
            with file.open("rb") as stream:
                if re.search(rf"<{tag}[\s>]".encode(), stream.read(1024).replace(b"\0", b"")):
                    files.append(file)
    return files


def stated_size(width: Any, height: Any) -> Size | None:
    """Read a picture's size. Tools that do not know it leave it out, or write 0."""
    size = round(coordinate(width or 0)), round(coordinate(height or 0))
    return size if min(size) > 0 else None


def hull(points: Sequence[float]) -> list[float]:
    """Return the upright box around points that are given as x, y, x, y and so on."""
    xs, ys = points[::2], points[1::2]
    return [min(xs), min(ys), max(xs), max(ys)]


@contextmanager
def reading(path: Path, format: str) -> Iterator[None]:
    """Turn what goes wrong in taking a file apart into a `FormatError` that names it."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, SyntaxError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise FormatError(
            f"{path} cannot be read as {format}: {fault}. Correct it, or export it from its tool again."
        ) from None


def coordinate(value: Any) -> float:
    """Read a number of pixels."""
    number = _number(value)
    if not abs(number) < 1e9:
        raise ValueError(f"{value!r} is not a number of pixels")
    return number


def frame_number(value: Any, first: int = 0) -> int:
    """Read a frame number or a count of frames."""
    number = _number(value)
    if not (number.is_integer() and first <= number <= MOST_FRAMES):
        raise ValueError(f"{value!r} is not a frame number from {first} to {MOST_FRAMES:,}")
    return int(number)


def _number(value: Any) -> float:
    try:
        return float(value)
    except (ValueError, TypeError, OverflowError):
        return math.nan
