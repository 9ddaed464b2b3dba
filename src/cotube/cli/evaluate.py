"""`cotube eval`: score a run against true boxes."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cotube.cli.console import console
from cotube.runtime.wording import counted

if TYPE_CHECKING:
    from cotube.evaluation import Evaluation

EXAMPLE = "cotube eval out --truth truth.csv"

_COLUMNS = {
    "frames": "Frames",
    "corloc": "CorLoc",
    "corloc75": "CorLoc@0.75",
    "iou": "Mean IoU",
    "false_boxes": "False boxes",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "   F1",
    "ap50": "AP@0.5",
}
_IDENTITY_COLUMNS = {"idf1": " IDF1", "hota": " HOTA", "id_switches": "Switches"}
_MISSING_SHOWN = 20


def command(
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A run's folder, or its boxes.csv.")],
    truth: Annotated[
        Path,
        typer.Option(
            metavar="PATH", help="A CSV table, an annotation tool's export, or DAVIS or YouTube-Objects."
        ),
    ],
    split: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Score one part of DAVIS or YouTube-Objects, such as test or val."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """Score a run against true boxes: CorLoc, F1, AP, IDF1, HOTA and more."""
    from cotube.evaluation import evaluate
    from cotube.loading import load

    evaluation = evaluate(load(out), load(truth, split=split))
    print(json.dumps(evaluation.as_dict()) if as_json else "\n".join(_table(evaluation)))
    for note in evaluation.notes:
        console.print(_printable(note))
    if missing := evaluation.missing:
        names = ", ".join(map(_printable, missing[:_MISSING_SHOWN]))
        more = ", and more that --json lists" if len(missing) > _MISSING_SHOWN else ""
        console.print(
            f"Not in the result, and counted as misses ({len(missing)}): {names}{more}", style="yellow"
        )
    if left_out := evaluation.unanalysed_frames:
        console.print(f"Not analysed by the run, and not scored: {counted(left_out, 'frame')} of the truth.")


def _table(evaluation: "Evaluation") -> Iterator[str]:
    from rich.cells import cell_len

    sections = {
        "Video": evaluation.videos,
        "Label": {label or "(none)": scores for label, scores in evaluation.labels.items()},
        "Mean": {"over labels": evaluation.over_labels, "over videos": evaluation},
    }
    columns = _COLUMNS | ({} if evaluation.idf1 is None else _IDENTITY_COLUMNS)
    width = max(cell_len(_printable(name)) for rows in sections.values() for name in rows)
    for index, (title, rows) in enumerate(sections.items()):
        if index:
            yield ""
        yield "  ".join([title.ljust(width), *columns.values()])
        for name, scores in rows.items():
            shown = _printable(name)
            cells = (_cell(getattr(scores, key)).rjust(len(heading)) for key, heading in columns.items())
            yield "  ".join([shown + " " * (width - cell_len(shown)), *cells])


def _cell(figure: float | None) -> str:
    return "-" if figure is None else str(figure) if isinstance(figure, int) else f"{figure:.1f}"


def _printable(name: str) -> str:
    """Escape control characters, and any that standard output cannot encode."""
    text = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in name)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
