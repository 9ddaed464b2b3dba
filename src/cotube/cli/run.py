"""`cotube run`: find the common object and write its boxes."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from cotube.cli.console import console, interruptible, progress_bars
from cotube.cli.summary import FAULTS, summarise
from cotube.runtime.wording import for_shell

if TYPE_CHECKING:
    from cotube.runtime.side_by_side import Progress
    from cotube.types import Result

EXAMPLE = "cotube run clips -o out"

Hints = Annotated[Path | None, Option(metavar="FILE", help="Corrections, as the review page saves them.")]
Workers = Annotated[
    int | None, Option(metavar="N", min=1, help="Processes. By default, as cores and memory allow.")
]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda or mps.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Weights = Annotated[Path | None, Option(metavar="DIR", help="A folder with the networks' weights.")]


def command(
    clips: Annotated[
        Path, Argument(metavar="CLIPS", help="A video, or a folder of them. Subfolders are labels.")
    ],
    out: Annotated[
        Path, Option("-o", "--out", metavar="OUT", help="The folder for the results and the cache.")
    ],
    preset: Annotated[str, Option(metavar="NAME", help="default, fast or paper.")] = "default",
    label: Annotated[str | None, Option(metavar="NAME", help="Give all videos this label.")] = None,
    no_labels: Annotated[
        bool, Option("--no-labels", help="Ignore the folders, and find related videos.")
    ] = False,
    stills: Annotated[bool, Option("--stills", help="Read each image as a photo of its own.")] = False,
    all_instances: Annotated[
        bool,
        Option("--all-instances/--main-instance", help="Give each instance a track, or each frame one box."),
    ] = True,
    count: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Each video holds N individuals throughout: give it N tracks."),
    ] = None,
    sample: Annotated[
        int | None, Option(metavar="N", min=1, help="A quick trial on ten seconds of N videos of each label.")
    ] = None,
    start: Annotated[
        str | None, Option(metavar="TIME", help="Analyse each video from here: seconds or H:MM:SS.")
    ] = None,
    end: Annotated[str | None, Option(metavar="TIME", help="Analyse each video up to here.")] = None,
    region: Annotated[
        str | None, Option(metavar="X1,Y1,X2,Y2", help="Analyse only this part of the picture, in pixels.")
    ] = None,
    hints: Hints = None,
    model: Annotated[
        Path | None,
        Option(metavar="PATH", help="Find what an earlier run learnt: its OUT, or its model.safetensors."),
    ] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="Settings: a TOML file of changes, or an earlier run.json.")
    ] = None,
    workers: Workers = None,
    device: Device = "auto",
    scheduler: Scheduler = None,
    weights: Weights = None,
    explain: Annotated[
        list[str] | None, Option(metavar="VIDEO:FRAME", help="Draw each step for this frame. Repeatable.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the results of other CLIPS.")] = False,
) -> None:
    """Box the object that the clips have in common, in every frame."""

    def run(progress: "Progress") -> "Result":
        from cotube.pipeline import localize

        return localize(
            clips,
            out,
            preset=preset,
            label=label,
            no_labels=no_labels,
            stills=stills,
            all_instances=all_instances,
            count=count,
            sample=sample,
            start=start,
            end=end,
            region=region,
            hints=hints,
            model=model,
            config=config,
            workers=workers,
            device=device,
            scheduler=scheduler,
            weights=weights,
            explain=explain or (),
            overwrite=overwrite,
            progress=progress,
            notify=console.print,
        )

    carry_out(run, out, local=not scheduler)


def carry_out(run: Callable[["Progress"], "Result"], out: Path, *, local: bool) -> None:
    """Show a run's progress and its summary, and end with its exit status."""
    started = time.monotonic()
    with (
        interruptible("Stopped. The same command resumes from here."),
        first_worker(out) if local else nullcontext(),
        progress_bars() as progress,
    ):
        result = run(progress)
    summarise(result, out, time.monotonic() - started)
    folder = for_shell(str(out))
    console.print(
        f"Next:\n  cotube review {folder} --live\n  cotube export {folder} --format yolo -o dataset"
    )
    if any(video.status in FAULTS for video in result.videos):
        raise typer.Exit(3)


def first_worker(out: Path) -> AbstractContextManager[None]:
    """Where there is no cache, work is certain: start a worker before this process's own slow imports."""
    from cotube.runtime.processes import head_start

    cached = os.path.exists(out / "cache")  # noqa: PTH110 - Path.exists raises on a closed folder
    return nullcontext() if cached else head_start(["cotube.localizers", "scipy.cluster.hierarchy"])
