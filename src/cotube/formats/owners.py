"""OUT/hints.json: the footage that each video's hints were made on, and the hints that are set aside.

The hints and this record cannot be replaced in one step. So the record first lists both the old owners and
the `next`, which count from the moment that hints.csv has the digest given with them.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from cotube.errors import FormatError
from cotube.formats import boxes_csv
from cotube.formats.hints import HINTS, write_hints
from cotube.formats.names import matched, named_videos
from cotube.formats.run import file_digest
from cotube.runtime.files import replacing
from cotube.types import Result

OWNERS = "hints.json"
SET_ASIDE = re.compile(r"hints-set-aside-[0-9]+\.csv")


@dataclass(frozen=True)
class Owner:
    """The footage that some rows of hints belong to."""

    video: str
    """The name in those rows."""
    signature: str = ""
    """Empty until the footage has been seen."""
    file: str = HINTS
    earlier_names: tuple[str, ...] = ()
    copies: tuple[str, ...] = ()
    """The other videos that had the same content."""
    offset: tuple[int, ...] = ()
    """Where the picture starts, while the rows still count from a margin that players do not show."""


Owned = dict[Owner, Result]


def read_owners(out: Path) -> list[Owner]:
    """Return the owners that are on record."""
    if not (path := out / OWNERS).is_file():
        return []
    try:
        record = json.loads(path.read_bytes())
        if (
            "next" in record
            and (out / HINTS).is_file()
            and record["hints_sha256"] == file_digest(out / HINTS)
        ):
            return [_owner(**entry) for entry in record["next"]]
        return [_owner(**entry) for entry in record["owners"]]
    except (ValueError, KeyError, TypeError) as error:
        raise FormatError(
            f"{path} is damaged or not cotube's ({error}). Move it away: "
            f"the rows of {HINTS} then count as made on the footage of the last run."
        ) from None


def _owner(**entry: Any) -> Owner:
    entry |= {key: tuple(value) for key, value in entry.items() if isinstance(value, list)}
    owner = Owner(**entry)
    if owner.file != HINTS and not SET_ASIDE.fullmatch(owner.file):
        raise ValueError(f"it names {owner.file}")
    return owner


def read_owned(out: Path, names: Iterable[str]) -> Owned:
    """Return all the stored hints, spelled as in `names`. Rows that are not on record get a bare owner."""
    on_record = {(owner.file, owner.video): owner for owner in read_owners(out)}
    known = {*names, *(video for _, video in on_record)}
    owned = {}
    for file in sorted({HINTS, *(file for file, _ in on_record)}):
        hints = matched(boxes_csv.read(out / file), known) if (out / file).is_file() else Result()
        for video in sorted(named_videos(hints)):
            if owner := on_record.get((file, video), Owner(video) if file == HINTS else None):
                owned[owner] = hints_of(hints, video)
    return owned


def write_owned(out: Path, before: Owned, after: Owned) -> None:
    """Rewrite the files whose rows have changed. An interruption loses or misplaces no row."""
    old, new, owners = _by_file(before), _by_file(after), [owner for owner in after if owner.signature]
    changed = {file for file in old.keys() | new.keys() if old.get(file) != new.get(file)}
    for file in changed - old.keys() - {HINTS}:
        write_hints(out / file, joined(new[file].values()))
    on_record = read_owners(out)
    if HINTS in changed:
        with replacing(out / HINTS) as draft:
            write_hints(draft, joined(new.get(HINTS, {}).values()))
            _write_record(out, on_record, next=list(map(asdict, owners)), hints_sha256=file_digest(draft))
    if changed or owners != on_record:
        _write_record(out, owners)
    for file in changed & old.keys() - {HINTS}:
        if file in new:
            write_hints(out / file, joined(new[file].values()))
        else:
            (out / file).unlink()


def _by_file(owned: Owned) -> dict[str, dict[str, Result]]:
    files: dict[str, dict[str, Result]] = defaultdict(dict)
    for owner, hints in owned.items():
        files[owner.file][owner.video] = hints
    return dict(files)


def _write_record(out: Path, owners: Sequence[Owner], **more: object) -> None:
    with replacing(out / OWNERS) as path:
        path.write_text(json.dumps({"owners": list(map(asdict, owners)), **more}, indent=1), encoding="ascii")


def next_set_aside(out: Path) -> str:
    """Return a name for hints that are set aside, which no file in `out` has yet."""
    return next(name for number in count(1) if not (out / (name := f"hints-set-aside-{number}.csv")).exists())


def hints_of(hints: Result, video: str, name: str | None = None) -> Result:
    """Return one video's hints, under another name if one is given."""
    name = name or video

    def own(frames: Mapping[str, frozenset[int]]) -> dict[str, frozenset[int]]:
        return {name: frames[video]} if video in frames else {}

    return Result(
        tubes=tuple(replace(tube, video=name) for tube in hints.tubes_by_video.get(video, ())),
        empty=own(hints.empty),
        partial=own(hints.partial),
        rejected=frozenset([name] if video in hints.rejected else []),
    )


def joined(parts: Iterable[Result]) -> Result:
    """Put together the hints of different videos."""
    parts = list(parts)
    return Result(
        tubes=tuple(tube for part in parts for tube in part.tubes),
        empty={video: frames for part in parts for video, frames in part.empty.items()},
        partial={video: frames for part in parts for video, frames in part.partial.items()},
        rejected=frozenset(video for part in parts for video in part.rejected),
    )
