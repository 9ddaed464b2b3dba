"""`cotube update`: repeat a run as it is stored."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from cotube.cli.console import console
from cotube.cli.run import Device, Hints, Scheduler, Weights, Workers, carry_out

if TYPE_CHECKING:
    from cotube.runtime.side_by_side import Progress
    from cotube.types import Result

EXAMPLE = "cotube update out --hints corrections.csv"


def command(
    out: Annotated[Path, Argument(metavar="OUT", help="The output folder of a run.")],
    hints: Hints = None,
    workers: Workers = None,
    device: Device = "auto",
    scheduler: Scheduler = None,
    weights: Weights = None,
) -> None:
    """Run again with the stored clips folder, options and settings, and take in new clips and hints."""

    def run(progress: "Progress") -> "Result":
        from cotube.pipeline import update

        return update(
            out,
            hints,
            workers=workers,
            device=device,
            scheduler=scheduler,
            weights=weights,
            progress=progress,
            notify=console.print,
        )

    carry_out(run, out, local=not scheduler)
