"""`localize`: from a folder of clips to boxes. `update` repeats it as it is stored."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np

from cotube import intake
from cotube.errors import CotubeError, UsageError
from cotube.formats.boxes_csv import rounded
from cotube.formats.changes import describe_change, digest
from cotube.formats.hints import apply_hints
from cotube.formats.model import FILE as MODEL_FILE
from cotube.formats.model import SavedModels, write_models
from cotube.formats.run import read_record, write_run
from cotube.intake import Clips, Location, Notify, Region, Time
from cotube.jobs.explain import explain_frames, parse_requests
from cotube.jobs.extract import extract
from cotube.jobs.extract_chunk import SAMPLE_SECONDS
from cotube.jobs.findings import Findings
from cotube.jobs.records import MissingEntryError
from cotube.jobs.report import report
from cotube.jobs.work import Progress, Work
from cotube.localizers import choose_localizer
from cotube.method.discovery.evidence import UserCue
from cotube.presets import device_for, features_for
from cotube.runtime.cache import Cache, key
from cotube.runtime.lock import locked
from cotube.runtime.pool import open_pool
from cotube.types import Result, Scope

if TYPE_CHECKING:
    from distributed import Client

ROUNDS = 3
"""How often the phases are begun, if cache entries turn out to be damaged."""


def localize(
    clips: Clips,
    out: Location | None = None,
    *,
    preset: str = "default",
    label: str | None = None,
    no_labels: bool = False,
    stills: bool = False,
    all_instances: bool = True,
    count: int | None = None,
    sample: int | None = None,
    start: Time | None = None,
    end: Time | None = None,
    region: Region | None = None,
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
        clips: A video, a folder that is searched for videos, or a list of those.
        out: The folder for boxes.csv, run.json, the model and the cache. Without it, nothing is kept.
        all_instances: Give every instance a track. Otherwise a frame has one box, on the most prominent.
        count: Each video holds this many individuals throughout, and gets as many tracks.
        sample: Try only this many videos of each label, and ten seconds of each.
        start: Analyse each video from here: seconds, a `timedelta`, or text such as "0:01:30".
        end: And up to here.
        region: Analyse only these `x1, y1, x2, y2` of the picture.
        model: An earlier run's folder or its model.safetensors, to find what that learnt.
        config: A TOML file, an earlier run.json, or a mapping such as `{"linking": {"smoothness": 2}}`.
        cues: More cues for the fusion, by name. Each maps an RGB image to an (H, W) map in 0..1.
        explain: Frames to draw the method's steps for, each as "VIDEO:FRAME".
        progress: Called with the name of a step, the units done and their total.
        notify: Called with each message for the user, such as the labels that were found.
    """
    notify = notify or (lambda _: None)
    if explain and out is None:
        raise UsageError("The panels of `explain` are written to `out`. Give a folder.")
    settings, saved = intake.saved_models(model, intake.settings(preset, config, notify))
    count, sample = intake.whole_number("--count", count), intake.whole_number("--sample", sample)
    intake.check_count(count, all_instances, settings)
    asked = intake.scope_of(start, end, region)
    scope = replace(asked, end=min(asked.end, asked.start + SAMPLE_SECONDS)) if sample else asked
    gpu = device_for(settings, device, notify, on_cluster=scheduler is not None)
    features = features_for(settings, weights := intake.weights_folder(weights), gpu)
    localizer = choose_localizer(features, weights, saved, cues or {}, all_instances, count)
    root, files = intake.place_of(clips)
    options = {
        **{"preset": preset, "label": label, "no_labels": no_labels, "all_instances": all_instances},
        **{"count": count, "sample": sample, **intake.scope_options(asked), "files": files},
        **intake.path_options(config=config, model=model, weights=weights),
        "cues": list(cues or ()),
    }
    planned = Result(clips=root, stills=stills, settings=options | asdict(settings))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()) if out is None else out).resolve()
        intake.check_out(folder, root, overwrite=True)
        listed = [root / name for name in files] if files else root
        inputs = intake.Inputs.of(intake.find_sources(listed, folder, label, no_labels, stills, notify))
        given = intake.read_hints(hints, inputs, folder, notify)
        panels = parse_requests(explain, list(inputs.sources))
        stack.enter_context(locked(folder))
        intake.check_out(folder, root, overwrite, inputs.signatures)
        earlier = intake.last_run(folder)
        intake.announce(folder, earlier, planned, notify)
        all_hints = intake.gather_hints(folder, given, inputs, earlier, notify)
        sources = inputs.sample(sample, [*(video for video, _ in panels), *all_hints.tubes_by_video])

        def phases(work: Work) -> tuple[Result, Findings]:
            outlines = extract(sources, work, described=saved is None)
            kept = [outline for outline in outlines if outline.source.name not in all_hints.rejected]
            findings = localizer(kept, all_hints, work)
            result = apply_hints(report(outlines, findings.matches, findings.tracks, work.cache), all_hints)
            explain_frames(panels, kept, findings, result, work.cache, folder, notify)
            return result, findings

        cache = Cache(folder)
        for _ in range(ROUNDS):
            try:
                with open_pool(workers, scheduler, shared=[root, folder]) as pool:
                    work = Work(cache, pool, settings, features, progress or (lambda *_: None), scope)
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
            videos=tuple(
                replace(one, signature=inputs.signatures.by_name[one.name]) for one in result.videos
            ),
            clips=root,
            out=None if out is None else folder,
            stills=stills,
            settings=planned.settings,
            versions={"cotube": version("cotube"), "features": features.version, "hints": digest(all_hints)},
        )
        if change := describe_change(folder, result, all_hints):
            notify(change)
        write_run(result, folder)
        intake.drop_margins(folder)
        if findings.models:
            write_models(SavedModels(settings.keyframes.features, findings.models), folder / MODEL_FILE)
        if not sample:  # A trial makes few entries, and cannot tell which are the full run's.
            _prune(work, planned)
    return result


def _prune(work: Work, planned: Result) -> None:
    """Drop the cache entries that are outdated.

    A narrowed run cannot tell which those are, since the rest may be a full run's, even an unfinished one's.
    It drops only what an earlier run with the same options used, and it did not.
    """
    if work.scope == Scope():
        work.cache.prune(work.used)
        return
    name = key("used by", {name: value for name, value in planned.settings.items() if name != "config"})
    for entry in set((work.cache.get(name) or {"keys": np.empty(0)})["keys"].tolist()) - work.used:
        work.cache.drop(entry)
    work.cache.put(name, {"keys": np.array(sorted(work.used))})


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
