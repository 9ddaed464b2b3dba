"""Check a run's options, and read the settings and the model that they name."""

import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from datetime import timedelta
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from cotube.config import Config, updated
from cotube.errors import UsageError
from cotube.formats.model import SavedModels, read_models
from cotube.formats.settings import read_settings, stored_settings
from cotube.presets import preset_config
from cotube.runtime.wording import listed
from cotube.types import Scope

Location = str | os.PathLike[str]
Notify = Callable[[str], None]
Time = float | str | timedelta
"""Seconds, or text such as "1:30:00"."""
Region = Sequence[float] | str

_TIME = re.compile(r"(?:\d+(?::[0-5]\d){0,2})(?:\.\d*)?|\.\d+", re.ASCII)


def settings(
    preset: str, changes: Location | Mapping[str, Any] | None, notify: Notify = lambda _: None
) -> Config:
    """Return a preset's settings, with the changes from a TOML file, a run's record or a mapping."""
    config = preset_config(preset)
    if changes is None or isinstance(changes, Mapping):
        return updated(config, changes or {})
    if (stored := stored_settings(Path(changes))) is None:
        return updated(config, read_settings(Path(changes)))
    known = asdict(config)
    gone = [
        (section, name)
        for section in stored
        for name in stored[section]
        if name not in known.get(section, ())
    ]
    for section, name in gone:
        del stored[section][name]
    if gone:
        notify(
            f"This version of cotube does without these stored settings: {listed(list(map('.'.join, gone)))}"
        )
    return updated(config, {section: values for section, values in stored.items() if values})


def saved_models(model: Location | None, config: Config) -> tuple[Config, SavedModels | None]:
    """Read what an earlier run learnt, and return it with the settings, which then name its backbone."""
    if model is None:
        return config, None
    if config.keyframes.features == "classical":
        raise UsageError("--model and --preset paper contradict each other: the paper's method has no model.")
    saved = read_models(Path(model))
    return updated(config, {"keyframes": {"features": saved.features}}), saved


def weights_folder(weights: Location | None) -> Path | None:
    """Check the folder now: once the weights have been converted, nothing else would look at it."""
    if weights is not None and not Path(weights).is_dir():
        raise UsageError(f"{weights} is not a folder. Pass the folder that holds model.safetensors.")
    return None if weights is None else Path(weights).resolve()


def whole_number(option: str, value: int | None) -> int | None:
    """Check a number of things, if one is given."""
    if value is not None and (isinstance(value, bool) or not isinstance(value, Integral) or value < 1):
        raise UsageError(f"{option} is {value!r}. Give a whole number, 1 or more.")
    return value and int(value)


def check_count(count: int | None, all_instances: bool, config: Config) -> None:
    """Refuse a number of individuals where only one object is boxed."""
    if count and not all_instances:
        raise UsageError("--count and --main-instance contradict each other. Give one of them.")
    if count and config.keyframes.features == "classical":
        raise UsageError(
            "--count and --preset paper contradict each other: the paper's method boxes one object."
        )


def scope_of(start: Time | None, end: Time | None, region: Region | None) -> Scope:
    """Return the part of each video that the options ask for."""
    first = 0.0 if start is None else _seconds("--start", start)
    last = math.inf if end is None else _seconds("--end", end)
    if last <= first:
        raise UsageError(
            f"--end is {last:g} s, and --start {first:g} s. Give an end that is after the start."
        )
    return Scope(None if region is None else _corners(region), first, last)


def scope_options(scope: Scope) -> dict[str, Any]:
    """Spell a scope as run.json stores it, with None for an option that was not given."""
    end = None if scope.end == math.inf else scope.end
    return {"start": scope.start or None, "end": end, "region": scope.region and list(scope.region)}


def path_options(**paths: Location | Mapping[str, Any] | None) -> dict[str, str | None]:
    """Spell paths as run.json stores them."""
    return {
        name: str(Path(path).resolve()) if isinstance(path, str | os.PathLike) else None
        for name, path in paths.items()
    }


def _seconds(option: str, time: Time) -> float:
    value = time.total_seconds() if isinstance(time, timedelta) else time
    if isinstance(value, str) and _TIME.fullmatch(value.strip()):
        return sum(float(part) * 60**place for place, part in enumerate(reversed(value.split(":"))))
    if isinstance(value, Real) and not isinstance(value, bool) and float(value) >= 0:
        return float(value)
    raise UsageError(f"{option} is {time!r}. Give seconds, such as 90.5, or H:MM:SS, such as 0:01:30.")


def _corners(region: Region) -> tuple[float, float, float, float]:
    try:
        x1, y1, x2, y2 = map(float, region.split(",") if isinstance(region, str) else region)
    except (TypeError, ValueError):
        raise UsageError(
            f"--region is {region!r}. Give X1,Y1,X2,Y2 in pixels, such as 100,50,740,530."
        ) from None
    if not (0 <= x1 <= x2 - 1 < math.inf and 0 <= y1 <= y2 - 1 < math.inf):
        raise UsageError(
            f"--region {x1:g},{y1:g},{x2:g},{y2:g} is no part of a picture. Give the left, top, right and "
            "bottom edges in pixels from 0, not a width and a height."
        )
    return x1, y1, x2, y2
