"""`localize`: from a folder of clips to boxes."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from cotube import intake
from cotube.errors import CotubeError, UsageError
from cotube.formats.boxes_csv import rounded
from cotube.formats.changes import describe_change, digest
from cotube.formats.hints import apply_hints
from cotube.formats.model import FILE as MODEL_FILE
from cotube.formats.model import SavedModels, write_models
from cotube.formats.run import read_record, write_run
from cotube.intake import Location, Notify
from cotube.jobs.explain import explain_frames, parse_requests
from cotube.jobs.extract import extract
from cotube.jobs.findings import Findings
from cotube.jobs.records import MissingEntryError
from cotube.jobs.report import report
from cotube.jobs.work import Progress, Work
from cotube.localizers import choose_localizer
from cotube.method.discovery.evidence import UserCue
from cotube.networks.device import torch_device
from cotube.presets import features_for
from cotube.runtime.cache import Cache
from cotube.runtime.lock import locked
from cotube.runtime.pool import open_pool
from cotube.types import Result

if TYPE_CHECKING:
    from distributed import Client

ROUNDS = 3
"""How often the phases are begun, if cache entries turn out to be damaged."""


def localize(
    clips: Location,
    out: Location | None = None,
    *,
    preset: str = "default",
    label: str | None = None,
    no_labels: bool = False,
    stills: bool = False,
    all_instances: bool = True,
    hints: Location | Result | None = None,
    model: Location | None = None,
    config: Location | Mapping[str, Any] | None = None,
    cues: Mapping[str, UserCue] | None = None,
    workers: int | None = None,
    device: str = "auto",
    scheduler: "str | Client | None" = None,
    weights: Location | None = None,
    explain: Sequence[str] = (),
    overwrite: bool = False,
    progress: Progress | None = None,
    notify: Notify | None = None,
) -> Result:
    """Box the object that the clips have in common, in every frame that shows it.

    The arguments are the options of `cotube run`. An unreadable input is no error: see `Result.videos`.

    Args:
        clips: A video, or a folder that is searched for videos.
        out: The folder for boxes.csv, run.json, the model and the cache. Without it, nothing is kept.
        all_instances: Give every instance a track. Otherwise a frame has one box, on the most prominent.
        model: An earlier run's folder or its model.safetensors, to find what that learnt.
        config: A TOML file, or a mapping such as `{"linking": {"smoothness": 2}}`.
        cues: More cues for the fusion, by name. Each maps an RGB image to an (H, W) map in 0..1.
        explain: Frames to draw the method's steps for, each as "VIDEO:FRAME".
        progress: Called with the name of a step, the units done and their total.
        notify: Called with each message for the user, such as the labels that were found.
    """
    notify = notify or (lambda _: None)
    if explain and out is None:
        raise UsageError("The panels of `explain` are written to `out`. Give a folder.")
    settings, saved = intake.saved_models(model, intake.settings(preset, config, notify))
    gpu = torch_device(device)
    features = features_for(settings, weights := intake.weights_folder(weights), gpu)
    localizer = choose_localizer(features, weights, saved, cues or {}, all_instances)
    options = {"preset": preset, "label": label, "no_labels": no_labels, "all_instances": all_instances}
    file = None if config is None or isinstance(config, Mapping) else str(Path(config).resolve())
    used = {
        "weights": weights and str(weights),
        "config": file,
        "model": model and str(Path(model).resolve()),
        "cues": list(cues or ()),
    }
    planned = Result(stills=stills, settings=options | used | asdict(settings))
    with ExitStack() as stack:
        root = intake.place_of(clips)
        folder = Path(stack.enter_context(TemporaryDirectory()) if out is None else out).resolve()
        intake.check_out(folder, root, overwrite)
        sources = intake.find_sources(root, folder, label, no_labels, stills, notify)
        names = [source.name for source in sources]
        new_hints, panels = intake.read_hints(hints, names, notify), parse_requests(explain, names)
        stack.enter_context(locked(folder))
        intake.check_out(folder, root, overwrite)  # Another run may have finished in the meantime.
        intake.announce(folder, planned, notify)
        all_hints = intake.gather_hints(folder, new_hints, names, notify)

        def phases(work: Work) -> tuple[Result, Findings]:
            outlines = extract(sources, work)
            kept = [outline for outline in outlines if outline.source.name not in all_hints.rejected]
            findings = localizer(kept, all_hints, work)
            result = apply_hints(report(outlines, findings.matches, findings.tracks, work.cache), all_hints)
            explain_frames(panels, kept, findings, result, work.cache, folder, notify)
            return result, findings

        cache = Cache(folder)
        for _ in range(ROUNDS):
            try:
                with open_pool(workers, scheduler, shared=[root, folder], threads=gpu is not None) as pool:
                    work = Work(cache, pool, settings, features, progress or (lambda *_: None))
                    result, findings = phases(work)
                break
            except MissingEntryError:
                notify("The cache is damaged. Checking it, and rebuilding what was lost.")
                cache.scrub()
        else:
            raise CotubeError(
                f"Files in {cache.folder} keep being lost. Check its disk, or choose another OUT."
            )

        intake.check_any_read(result)
        intake.check_hinted_frames(result, all_hints, notify)
        result = replace(
            rounded(result),
            clips=root,
            out=None if out is None else folder,
            stills=stills,
            settings=planned.settings,
            versions={"cotube": version("cotube"), "features": features.version, "hints": digest(all_hints)},
        )
        if change := describe_change(folder, result, all_hints):
            notify(change)
        write_run(result, folder)
        if findings.models:
            write_models(SavedModels(settings.keyframes.features, findings.models), folder / MODEL_FILE)
        cache.prune(work.used)
    return result


def update(
    out: Location,
    hints: Location | Result | None = None,
    *,
    cues: Mapping[str, UserCue] | None = None,
    workers: int | None = None,
    device: str = "auto",
    scheduler: "str | Client | None" = None,
    weights: Location | None = None,
    progress: Progress | None = None,
    notify: Notify | None = None,
) -> Result:
    """Run again with the CLIPS, options and settings that `out` stores, and take in new clips and hints.

    The other arguments are as in `localize`. A run that had `cues` needs them again.
    """
    stored = intake.stored_arguments(read_record(Path(out)), cues or {}, weights)
    return localize(
        **stored,
        hints=hints,
        cues=cues,
        workers=workers,
        device=device,
        scheduler=scheduler,
        progress=progress,
        notify=notify,
    )
