"""`cotube export`: write a training set, or annotation tasks."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cotube.cli.console import console, progress_bars

EXAMPLE = "cotube export out --format yolo -o dataset"


def _number(help: str) -> Any:
    return typer.Option(help=help, metavar="NUMBER", show_default=False)


def command(
    out: Annotated[Path, typer.Argument(metavar="OUT", help="The folder that `cotube run` wrote.")],
    directory: Annotated[Path, typer.Option("-o", "--out", metavar="DIR", help="Where to write the export.")],
    format: Annotated[
        str,
        typer.Option(
            "--format",
            "-f",
            metavar="NAME",
            help="yolo, coco or voc for a detector; crops for a classifier; mot, cvat or label-studio for "
            "whole videos; visits for a table of tracks.",
        ),
    ] = "yolo",
    masks: Annotated[bool, typer.Option("--masks", help="coco and yolo: add each instance's mask.")] = False,
    val: Annotated[
        float | None, _number("Share of each label's videos to validate on. [default: 0.2]")
    ] = None,
    min_score: Annotated[
        float | None, _number("Boxes below this are unsure; 0 keeps them. [default: 0.5]")
    ] = None,
    min_change: Annotated[
        float | None,
        _number("How much a frame must differ from those kept; 0 keeps near-duplicates. [default: 0.05]"),
    ] = None,
    balance: Annotated[
        float | None,
        _number("Most images of a recording, in times its class's median; inf keeps all. [default: 3]"),
    ] = None,
    background: Annotated[
        float | None, _number("Most empty images for each image with a box; inf keeps all. [default: 0.1]")
    ] = None,
    absence_margin: Annotated[
        float | None, _number("Seconds from any box before a frame counts as empty. [default: 1]")
    ] = None,
    keep_unlabelled: Annotated[
        bool,
        typer.Option(
            "--keep-unlabelled", help="Keep frames where an instance or another class may have no box."
        ),
    ] = False,
    keep_empty: Annotated[
        bool, typer.Option("--keep-empty", help="Take background without evidence that it is empty.")
    ] = False,
    keep_rejected: Annotated[
        bool, typer.Option("--keep-rejected", help="Keep videos that hints reject.")
    ] = False,
    keyframe_iou: Annotated[
        float | None,
        _number("CVAT and Label Studio: least IoU of an interpolated box with the real one. [default: 0.85]"),
    ] = None,
    weights: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For --masks offline: the folder that `cotube run` takes."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the export of another run.")
    ] = False,
) -> None:
    """Write a training set, a table of visits, or tasks for an annotation tool."""
    from cotube.exporting import export

    options: dict[str, Any] = {
        "masks": masks,
        "weights": weights,
        "overwrite": overwrite,
        "val": val,
        "balance": balance,
        "min_score": min_score,
        "min_change": min_change,
        "background": background,
        "absence_margin": absence_margin,
        "keep_unlabelled": keep_unlabelled,
        "keep_empty": keep_empty,
        "keep_rejected": keep_rejected,
        "keyframe_iou": keyframe_iou,
    }
    given = {name: value for name, value in options.items() if value is not None}
    with progress_bars() as progress:
        summary = export(out, directory, format, progress=progress, **given)
    console.print(str(summary))
