"""MOTChallenge ground truth: one folder for each sequence, with frames, ids and pixels counted from 1."""

import configparser
import re
from collections.abc import Sequence
from pathlib import Path

from cotube.errors import FormatError
from cotube.formats.exchange import Clip, write_text
from cotube.formats.file_names import full_name, origin
from cotube.formats.gathering import Annotations, coordinate, frame_number, reading, stated_size
from cotube.formats.names import UNLABELLED
from cotube.formats.text import read_text
from cotube.types import Result, Size

SCORED, DISTRACTOR = 1, 8
"""TrackEval scores only the first of these classes, and forgives a tracker's boxes on the second."""
TRACK_LABELS = "track_labels.txt"
_ROW = re.compile(rb"(?:\xef\xbb\xbf)?\s*\d[-+.\deE]*[,; \t]+-?\d[-+.\deE]*[,; \t]")
"""The frame and id that start a row, also where the rest is wrong: reading then says what."""


def image_path(clip: Clip, frame: int) -> str:
    """Return where a frame's image belongs."""
    return f"{clip.name}/img1/{frame + 1:06d}.jpg"


def write(root: Path, clips: Sequence[Clip], classes: Sequence[str]) -> None:
    """Write each sequence's text files, and their list. An unsure box neither helps nor harms a tracker."""
    write_text(root / "seqmap.txt", "".join(f"{name}\n" for name in ["name", *(it.name for it in clips)]))
    for clip in clips:
        rows = [
            f"{frame + 1},{number},{x1 + 1:.2f},{y1 + 1:.2f},{x2 - x1:.2f},{y2 - y1:.2f},"
            f"{sure:d},{SCORED if sure else DISTRACTOR},1\n"
            for number, track in enumerate(clip.tracks, 1)
            for frame, (x1, y1, x2, y2), sure in zip(
                track.frames.tolist(), track.boxes.tolist(), track.sure.tolist(), strict=True
            )
        ]
        folder, labels = root / clip.name / "gt", [track.label for track in clip.tracks]
        write_text(folder / "gt.txt", "".join(rows))
        names = [labels[0] if len(set(labels)) == 1 else UNLABELLED]
        if not all(track.sure.all() for track in clip.tracks):
            names += [*(f"(unused {number})" for number in range(SCORED + 1, DISTRACTOR)), "(unsure)"]
        write_text(folder / "labels.txt", "".join(f"{name}\n" for name in names))
        if len(set(labels)) > 1:
            write_text(folder / TRACK_LABELS, "".join(f"{label}\n" for label in labels))
        write_text(
            root / clip.name / "seqinfo.ini",
            f"[Sequence]\nname={full_name(clip.video, clip.stretch)}\nimDir=img1\nframeRate={clip.rate}\n"
            f"seqLength={clip.frame_count}\nimWidth={clip.size[0]}\nimHeight={clip.size[1]}\nimExt=.jpg\n",
        )


def recognises(path: Path) -> bool:
    """Tell whether `path` is a text file of MOT rows, or a folder of one or more sequences."""
    if path.is_dir():
        return bool(_files(path))
    if path.suffix.lower() != ".txt" or not path.is_file():
        return False
    with path.open("rb") as file:
        return path.parts[-2:] == ("gt", "gt.txt") or bool(_ROW.match(file.read(1024)))


def read(path: Path) -> Result:
    """Read a `gt.txt`, a sequence or a folder of sequences. A frame with no row is empty.

    The video's name is that in `seqinfo.ini`, or else that of the sequence's folder or of a lone file.
    """
    files = _files(path) if path.is_dir() else [path]
    if not files:
        raise FormatError(f"{path} has no gt/gt.txt. Pass a MOT sequence's folder, or the text file itself.")
    found = Annotations()
    for file in files:
        _gather(file.absolute(), found)
    return found.result()


def _files(folder: Path) -> list[Path]:
    for pattern in ("gt.txt", "gt/gt.txt", "*/gt/gt.txt", "*/*/gt/gt.txt"):
        if files := sorted(folder.glob(pattern)):
            return files
    return []


def _gather(file: Path, found: Annotations) -> None:
    name, length, size = _sequence(file)
    video, first = origin(name)
    labels, track_labels = _lines(file.with_name("labels.txt")), _lines(file.with_name(TRACK_LABELS))
    found.classes.update((track_labels or labels).values())
    last = 0
    with reading(file, "MOT"):
        for number, line in enumerate(read_text(file).splitlines(), 1):
            if not line.strip(", \t"):
                continue
            try:
                fields = line.strip(", \t").split("," if "," in line else None)
                if len(fields) < 6:
                    raise ValueError(
                        "a row needs a frame, id, left, top, width and height, with commas between"
                    )
                frame = frame_number(fields[0], first=1)
                if length is not None and frame > length:
                    raise ValueError(f"frame {frame} is past the {length} frames that seqinfo.ini states")
                track, left, top, width, height, *rest = map(coordinate, fields[1:])
                if rest and rest[0] == 0:
                    found.ignore(video, first + frame - 1)
                else:
                    label = labels.get(int(rest[1]), "") if len(rest) > 1 else ""
                    box = (left - 1, top - 1, left - 1 + width, top - 1 + height)
                    found.add(video, first + frame - 1, box, track_labels.get(int(track), label), track)
            except ValueError as error:
                raise ValueError(f"on line {number}, {error}") from None
            last = max(last, frame)
        found.see(video, range(first, first + (length or last)), size)


def _lines(listing: Path) -> dict[int, str]:
    lines = read_text(listing).splitlines() if listing.is_file() else []
    return {number: line.strip() for number, line in enumerate(lines, 1)}


def _sequence(file: Path) -> tuple[str, int | None, Size | None]:
    """Return the sequence's name, and its number of frames and size if they are stated."""
    folder = file.parent.parent if file.parent.name in ("gt", "det") else file.parent
    name = folder.name if file.stem in ("gt", "det") else file.stem
    info = folder / "seqinfo.ini"
    if not info.is_file():
        return name, None, None
    with reading(info, "a MOT sequence's description"):
        parser = configparser.ConfigParser(interpolation=None)
        try:
            parser.read_string(read_text(info), info.name)
        except configparser.Error as error:
            raise ValueError(error.message.partition("\n")[0]) from None
        facts = parser["Sequence"]
        length = frame_number(facts["seqLength"]) if facts.get("seqLength") else None
        return facts.get("name") or name, length, stated_size(facts.get("imWidth"), facts.get("imHeight"))
