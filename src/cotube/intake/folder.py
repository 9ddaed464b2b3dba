"""Check that a run may write to OUT, and say how it differs from the run that is there."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from cotube.errors import UsageError
from cotube.formats.changes import changed_settings
from cotube.formats.model import FILE as MODEL_FILE
from cotube.formats.model import is_model
from cotube.formats.run import BOXES, RECORD, is_run, read_record
from cotube.intake.following import Signatures
from cotube.intake.options import Location, Notify
from cotube.presets import PRESETS
from cotube.runtime.files import is_held_open
from cotube.runtime.wording import for_shell
from cotube.types import Result
from cotube.video.listing import walk

OPTIONS = (
    "preset",
    "label",
    "no_labels",
    "all_instances",
    "count",
    "model",
    "sample",
    "start",
    "end",
    "region",
)
"""The arguments of `localize` that a run's `settings` hold as they are."""


def check_out(out: Path, clips: Path, overwrite: bool, now: Signatures | None = None) -> None:
    """Refuse an OUT that cannot be written, that would hide footage, or whose results would be lost."""
    nearest = next(filter(os.path.exists, (out, *out.parents)), out)
    if nearest.is_file():
        raise UsageError(f"{nearest} is a file. OUT must be a folder, and need not exist yet.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise UsageError(f"{nearest} is not writable. Choose another OUT.")
    if out == clips:
        raise UsageError(f"{out} is both CLIPS and OUT. Give OUT a folder of its own.")
    if (model := out / MODEL_FILE).exists() and not (model.is_file() and is_model(model)):
        raise UsageError(
            f"{model} is not a cotube model, and a run would replace it. Move it, or choose another OUT."
        )
    if is_run(out):
        if not overwrite:
            _check_same_footage(read_record(out), clips, now or Signatures({}))
    elif (out / BOXES).exists():
        raise UsageError(f"{out / BOXES} was not written by a cotube run. Move it, or choose another OUT.")
    elif clips in out.parents and out.is_dir() and any(one.videos or one.images for one in walk(out)):
        raise UsageError(f"{out} holds footage, and OUT is never read as input. Choose another OUT.")


def last_run(out: Path) -> Result:
    """Return the record in OUT, or an empty one."""
    return read_record(out) if is_run(out) else Result()


def _check_same_footage(earlier: Result, clips: Path, now: Signatures) -> None:
    """Refuse to replace the results of other CLIPS. The same footage may have come to a new place."""
    if earlier.clips == clips:
        return
    gone = not os.path.lexists(earlier.clips or "")
    found = sum(
        video.signature in now.names if video.signature else gone and video.name in now.by_name
        for video in earlier.videos
    )
    if not (2 * found > len(earlier.videos) if gone else found == len(earlier.videos)):
        raise UsageError(
            f"{earlier.out} holds the results for {earlier.clips}. Choose another OUT, or add --overwrite."
        )


def announce(out: Path, earlier: Result, planned: Result, notify: Notify) -> None:
    """Say what the user may want to stop the run for."""
    if earlier.out and (changes := changed_settings(earlier, planned)):
        again = for_shell("cotube", "update", str(out))
        notify(
            f"The settings differ from those of the last run: {', '.join(changes)}. "
            f"To keep the earlier ones, stop this run and use `{again}`."
        )
    if is_held_open(out / BOXES):
        notify(f"{out / BOXES} is open in another program. Close it, so that this run can replace it.")


def stored_arguments(run: Result, cues: Collection[str], weights: Location | None) -> dict[str, Any]:
    """Return the arguments with which `localize` repeats a stored run."""
    assert run.out is not None
    if run.clips is None or not os.path.lexists(run.clips):
        raise UsageError(
            f"The footage of {run.out} is no longer at {run.clips}. Put it back, or name its new place: "
            f"`cotube run NEW_PLACE {for_shell('-o', str(run.out), '--config', str(run.out / RECORD))}`."
        )
    if missing := [name for name in run.settings.get("cues", ()) if name not in cues]:
        raise UsageError(
            f"{run.out} was made with cues of your own, which cannot be stored: {', '.join(missing)}. "
            "Pass them to `cotube.update` as `cues`."
        )
    stored = {name: run.settings[name] for name in OPTIONS if name in run.settings}
    if stored.get("preset", "").lower() not in PRESETS:
        stored["preset"] = "default"  # An earlier release's. Its settings are in the record.
    if (model := stored.get("model")) and not (Path(model).is_file() or Path(model, MODEL_FILE).is_file()):
        stored["model"] = run.out  # A run keeps a copy of the model that it was given.
    if weights is None and os.path.lexists(earlier := run.settings.get("weights") or ""):
        weights = earlier
    files = run.settings.get("files")
    return stored | {
        "clips": [run.clips / name for name in files] if files else run.clips,
        "out": run.out,
        "stills": run.stills,
        "config": run.out,
        "weights": weights,
    }
