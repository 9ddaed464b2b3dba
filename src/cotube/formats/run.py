"""A run's folder: boxes.csv, and run.json for all that is not a box.

Two files cannot be replaced in one step. So the new record first waits in `PENDING`, with a digest of the
boxes that it describes, and counts from the moment that boxes.csv has that digest.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from cotube.errors import FormatError, UsageError
from cotube.formats import boxes_csv
from cotube.formats.places import present_place, way_to
from cotube.runtime.files import replacing
from cotube.types import Result, Stretch, Video

FORMAT_VERSION = 1
BOXES = "boxes.csv"
RECORD = "run.json"
PENDING = ".run.pending.json"


def write_run(result: Result, out: Path) -> None:
    """Replace the results in `out`. Wherever this is interrupted, `read_run` gives the old or the new."""
    if _pending_counts(out):
        (out / PENDING).replace(out / RECORD)
    with replacing(out / BOXES) as boxes:
        boxes_csv.write(result, boxes)
        text = _spelled(_to_record(result, out) | {"boxes_sha256": file_digest(boxes)}, result.videos)
        with replacing(out / PENDING) as pending:
            # For the bytes of a name that are not UTF-8, Python's escape is also JSON's.
            pending.write_bytes(f"{text}\n".encode("utf-8", "backslashreplace"))
    (out / PENDING).replace(out / RECORD)


def is_run(out: Path) -> bool:
    """Tell whether a folder holds a run's record."""
    return (out / RECORD).is_file() or _pending_counts(out)


def read_run(out: Path) -> Result:
    """Read the results in `out`, with the boxes as boxes.csv has them now."""
    result = read_record(out)
    if not (out / BOXES).is_file():
        raise FormatError(f"{out / BOXES} is missing. Repeat `cotube run` to rebuild it.")
    return replace(result, tubes=boxes_csv.read(out / BOXES).tubes)


def read_record(out: Path) -> Result:
    """Read all of a run but its boxes."""
    if not is_run(out):
        state = f"has no {RECORD}" if out.is_dir() else "is a file" if out.exists() else "does not exist"
        raise UsageError(f"{out} {state}. Pass the folder that was given to `cotube run` after -o.")
    return read_record_file(out / (PENDING if _pending_counts(out) else RECORD))


def read_record_file(path: Path) -> Result:
    """Read a run.json, whatever it is called now."""
    try:
        record = json.loads(path.read_bytes())
        if record["format_version"] > FORMAT_VERSION:
            raise FormatError(
                f"{path} has format version {record['format_version']}, "
                f"and this cotube reads up to {FORMAT_VERSION}. Upgrade cotube."
            )
        return _from_record(record, path.parent)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise FormatError(
            f"{path} is damaged or not cotube's ({fault}). Move it away and repeat `cotube run`."
        ) from None


def _pending_counts(out: Path) -> bool:
    pending, boxes = out / PENDING, out / BOXES
    return pending.is_file() and boxes.is_file() and file_digest(boxes).encode() in pending.read_bytes()


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _plain(value: Any) -> Any:
    """Spell NumPy's values and paths for JSON."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _spelled(record: dict[str, Any], videos: Sequence[Video]) -> str:
    """Give each video one line, since its lists can have thousands of entries."""
    spell = partial(json.dumps, ensure_ascii=False, default=_plain)
    entries = (vars(video) | {"other_objects": dict(video.other_objects)} for video in videos)
    lines = ",".join(f"\n  {spell(entry, separators=(',', ':'))}" for entry in entries)
    return spell(record, indent=1).removesuffix("\n}") + f',\n "videos": [{lines}\n ]\n}}'


def _to_record(result: Result, out: Path) -> dict[str, Any]:
    places = {"clips": result.clips, "model": result.settings.get("model")}
    return {
        "format_version": FORMAT_VERSION,
        "versions": dict(result.versions),
        "settings": dict(result.settings),
        "clips": result.clips,
        "from_out": {name: way_to(Path(path), out) for name, path in places.items() if path},
        "stills": result.stills,
        "groups": result.groups,
        "rejected": sorted(result.rejected),
        "empty": {video: sorted(result.empty[video]) for video in sorted(result.empty)},
        "partial": {video: sorted(result.partial[video]) for video in sorted(result.partial)},
    }


def _from_record(record: dict[str, Any], out: Path) -> Result:
    videos, settings = tuple(_video(entry) for entry in record["videos"]), dict(record["settings"])
    ways, names = record.get("from_out", {}), [video.name for video in videos]
    clips = record["clips"] and present_place(Path(record["clips"]), ways.get("clips"), out, names)
    if model := settings.get("model") and Path(settings["model"]):
        settings["model"] = str(present_place(model, ways.get("model"), out, [model.name]))
    return Result(
        empty={video: frozenset(frames) for video, frames in record["empty"].items()},
        partial={video: frozenset(frames) for video, frames in record.get("partial", {}).items()},
        rejected=frozenset(record["rejected"]),
        videos=videos,
        groups=tuple(tuple(group) for group in record["groups"]),
        clips=clips,
        out=out,
        stills=record["stills"],
        settings=settings,
        versions=record["versions"],
    )


def _video(entry: dict[str, Any]) -> Video:
    video = Video(**{field.name: entry[field.name] for field in fields(Video) if field.name in entry})
    return replace(
        video,
        shots=_stretches(video.shots),
        second_instance=_stretches(video.second_instance),
        other_objects={label: _stretches(found) for label, found in video.other_objects.items()},
        analysed=video.analysed and _stretches((video.analysed,))[0],
        region=video.region and _region(*video.region),
        complete=tuple((int(frame), float(chance)) for frame, chance in video.complete),
        doubtful_joins=_stretches(video.doubtful_joins),
    )


def _region(x1: float, y1: float, x2: float, y2: float) -> tuple[float, float, float, float]:
    return float(x1), float(y1), float(x2), float(y2)


def _stretches(pairs: tuple[Stretch, ...]) -> tuple[Stretch, ...]:
    return tuple((int(start), int(stop)) for start, stop in pairs)
