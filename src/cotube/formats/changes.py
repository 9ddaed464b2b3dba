"""Say how a run differs from the one before it: in its settings, and in what new hints did to its boxes."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from cotube.boxes import iou
from cotube.errors import CotubeError
from cotube.formats.names import named_videos
from cotube.formats.run import read_record, read_run
from cotube.runtime.cache import key
from cotube.runtime.wording import counted
from cotube.types import Floats, Result

UNCHANGED = 0.75
"""The IoU above which a box counts as the same."""
NOT_COMPARED = "preset", "config", "weights", "files"
"""These only say where the values, the networks and the videos came from."""


def changed_settings(earlier: Result, now: Result) -> list[str]:
    """Spell each option or setting that differs, with both its values."""
    old, new = _flat(earlier), _flat(now)
    # A setting that only one version of cotube has is no choice of the user's. An absent option was off.
    names = [name for name in new if name in old or "." not in name]
    if old.get("sample") and not new.get("sample"):  # The full run is meant to follow a trial.
        names = [name for name in names if name != "sample"]
    return [
        f"{name} = {_shown(new[name])} (was {_shown(old.get(name))})"
        for name in names
        if name not in NOT_COMPARED and (new[name] or None) != (old.get(name) or None)
    ]


def _flat(run: Result) -> dict[str, Any]:
    flat: dict[str, Any] = {"stills": run.stills}
    for name, value in run.settings.items():
        flat |= (
            {f"{name}.{key}": value[key] for key in value} if isinstance(value, Mapping) else {name: value}
        )
    return flat


def _shown(value: Any) -> str:
    return "not set" if value is None else json.dumps(value, ensure_ascii=False)


def digest(hints: Result) -> str:
    """Return a text that changes with the hints, and is empty if there are none."""
    videos = sorted(named_videos(hints))
    return (
        key(sorted(hints.rejected), {video: hints.hints_by_frame(video) for video in videos})
        if videos
        else ""
    )


def describe_change(out: Path, result: Result, hints: Result) -> str | None:
    """Compare a result with the one that it is about to replace in `out`, if their hints differ."""
    with suppress(CotubeError):
        earlier = read_record(out)
        if earlier.versions.get("hints", "") == result.versions["hints"]:
            return None
        if earlier.clips == result.clips and not changed_settings(earlier, result):
            earlier = read_run(out)
            before, after = ({(one.name, one.signature) for one in run.videos} for run in (earlier, result))
            same = [
                name for name, signature in after if not before.isdisjoint({(name, signature), (name, "")})
            ]
            counts = [
                changed_frames(earlier.boxes_by_frame(name), result.boxes_by_frame(name)) for name in same
            ]
            if len(same) < len(after) and not any(counts):
                return None  # The hints only followed their footage.
            return f"Since the last run, the hints changed {_extent(counts)}."
    if not named_videos(hints):
        return None
    counts = [len(result.boxes_by_frame(video.name)) for video in result.videos]
    return f"With the hints, there are boxes on {_extent(counts)}. No earlier run had these settings."


def _extent(counts: list[int]) -> str:
    return f"{counted(sum(counts), 'frame')} of {counted(sum(map(bool, counts)), 'video')}"


def changed_frames(before: dict[int, Floats], after: dict[int, Floats]) -> int:
    """Count the frames whose boxes differ."""

    def same(old: Floats, new: Floats) -> bool:
        return len(old) == len(new) and bool((iou(old[:, None], new).max(axis=1) > UNCHANGED).all())

    return len(before.keys() ^ after.keys()) + sum(
        not same(before[at], after[at]) for at in before.keys() & after.keys()
    )
