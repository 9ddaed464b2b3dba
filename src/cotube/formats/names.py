"""Video names and labels: how they are spelled in a table, and when two spellings mean one video."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from cotube.types import Result
from cotube.video import label_key

UNLABELLED = "object"
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")


def to_cell(name: str) -> str:
    r"""Spell a name so that a spreadsheet shows it as text, and bytes that are not UTF-8 as `\udcXX`."""
    cell = name.encode("utf-8", "backslashreplace").decode("utf-8")
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_cell(cell: str) -> str:
    """Undo `to_cell`."""
    name = cell.removeprefix("'") if _FORMULA.match(cell) else cell
    return _ESCAPED_BYTE.sub(lambda match: chr(int(match[1], 16)), name)


def class_name(label: str) -> str:
    """Return a label as a class's name, without the characters that XML or a line of text cannot hold."""
    printable = "".join(it if it.isprintable() else "_" for it in label)
    return unicodedata.normalize("NFC", printable).strip() or UNLABELLED


def class_key(label: str) -> str:
    """Return what the labels of one class share, whatever their letter case and Unicode form."""
    return label_key(class_name(label))


def plain_path(name: str) -> str:
    """Return a typed path with forward slashes, and without padding or a leading `./`."""
    return name.strip(" \N{NO-BREAK SPACE}").replace("\\", "/").removeprefix("./")


def matched(boxes: Result, names: Iterable[str]) -> Result:
    """Respell the videos of truth or hints as in `names`, where only one of those can be meant.

    Slashes, letter case and the composition of accents may differ. Other videos keep their names.
    """
    known = set(names)
    by_key: dict[str, list[str]] = {}
    for name in known:
        by_key.setdefault(_key(name), []).append(name)
    given = named_videos(boxes)
    taken = given & known
    spelling = {name: name for name in given}
    for name in sorted(given - known):
        candidates = by_key.get(_key(name), [])
        if len(candidates) == 1 and candidates[0] not in taken:
            spelling[name] = candidates[0]
            taken.add(candidates[0])
    return replace(
        boxes,
        tubes=tuple(replace(tube, video=spelling[tube.video]) for tube in boxes.tubes),
        empty={spelling[name]: frames for name, frames in boxes.empty.items()},
        partial={spelling[name]: frames for name, frames in boxes.partial.items()},
        rejected=frozenset(spelling[name] for name in boxes.rejected),
        videos=tuple(replace(video, name=spelling[video.name]) for video in boxes.videos),
    )


def named_videos(result: Result) -> set[str]:
    """Return every video that a result says anything about."""
    return {*result.tubes_by_video, *result.empty, *result.rejected, *(video.name for video in result.videos)}


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", plain_path(name).casefold())
