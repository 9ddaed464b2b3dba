"""The page's edits, as changes to OUT/hints.csv. `assets/hints.js` describes a step."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cotube.errors import UsageError
from cotube.formats.hints import HINTS, merged, stored_hints, write_hints
from cotube.runtime.lock import editing_hints
from cotube.types import Hint, Result, Tube, Video


@dataclass(frozen=True)
class Step:
    """One action on one video."""

    video: str
    frames: Mapping[int, Hint | None]
    """None takes a frame's hint back."""
    rejected: bool | None = None
    """None leaves it to the frames: a hint lifts a rejection."""


def parse_step(step: Mapping[str, Any], video: Video) -> Step:
    """Read a step as the page sends it, and refuse what a hints file could not hold."""
    frames: dict[int, Hint | None] = {}
    for start, stop, hint in step["stretches"]:
        if not 0 <= start < stop <= video.frame_count:
            raise UsageError(f"{video.name} has no frames {start} to {stop - 1}. Reload the page.")
        frames |= dict.fromkeys(range(start, stop), None if hint is None else _hint(hint))
    return Step(video.name, frames, step.get("rejected"))


def _hint(hint: Mapping[str, Any]) -> Hint:
    boxes = np.array(hint["boxes"], np.float32).reshape(len(hint["names"]), 4)
    names = tuple(name.strip().casefold() for name in hint["names"])
    if not (np.isfinite(boxes).all() and (boxes[:, 2:] > boxes[:, :2]).all()):
        raise UsageError("A box has no area. Draw it again.")
    if len(set(given := [name for name in names if name])) < len(given):
        raise UsageError("Two boxes of one frame are on the same track. Delete one.")
    return Hint(boxes, bool(hint["partial"] and len(boxes)), names)


def save_steps(out: Path, steps: list[Step], names: list[str]) -> None:
    """Change the hints as they are on disk now, so that rows edited by hand stay as they are."""
    with editing_hints:
        hints = stored_hints(out, names)
        for step in steps:
            hints = _applied(hints, step)
        write_hints(out / HINTS, hints)


def _applied(hints: Result, step: Step) -> Result:
    name = step.video
    given = {frame: hint for frame, hint in step.frames.items() if hint is not None}
    tubes = tuple(
        Tube(
            name, "", 0, np.array([frame]), np.full(1, np.nan), box[None], np.ones(1, np.float32), individual
        )
        for frame, hint in given.items()
        for box, individual in zip(hint.boxes, hint.names, strict=True)
    )
    # A frame that is taken back is first emptied, which clears its rows, and then dropped.
    withdrawn = step.frames.keys() - given.keys()
    empty = withdrawn | {frame for frame, hint in given.items() if not len(hint.boxes)}
    partial = frozenset(frame for frame, hint in given.items() if hint.partial)
    new = merged(hints, Result(tubes=tubes, empty={name: frozenset(empty)}, partial={name: partial}))
    rejected = name in hints.rejected and not given if step.rejected is None else step.rejected
    return replace(
        new,
        empty={**new.empty, name: new.empty.get(name, frozenset()) - withdrawn},
        rejected=hints.rejected | {name} if rejected else hints.rejected - {name},
    )
