"""`cotube demo`: draw synthetic clips, run on them, and show the result."""

import time
from pathlib import Path
from typing import Annotated

from typer import Option

from cotube.cli.console import console, progress_bars
from cotube.cli.review import show
from cotube.cli.run import summarise

EXAMPLE = "cotube demo -o cotube-demo"


def command(
    out: Annotated[
        Path, Option("-o", "--out", metavar="OUT", help="The folder for the clips and the results.")
    ] = Path("cotube-demo"),
    no_open: Annotated[bool, Option("--no-open", help="Build the review page without opening it.")] = False,
    weights: Annotated[
        Path | None, Option(metavar="DIR", help="A folder with the networks' weights.")
    ] = None,
) -> None:
    """Try cotube on a few synthetic clips, which it draws itself."""
    started = time.monotonic()
    from cotube.demo import CLIPS, TRUTH, draw_clips
    from cotube.errors import UsageError
    from cotube.evaluation import evaluate
    from cotube.formats.run import is_run, read_record
    from cotube.intake import check_out
    from cotube.pipeline import localize
    from cotube.review import build_review
    from cotube.runtime.wording import for_shell

    clips = out / CLIPS
    # The demo has no --overwrite. Its own folder may have been moved, though.
    if is_run(out) and (earlier := read_record(out).clips) and earlier.name != CLIPS:
        raise UsageError(f"{out} holds the results for {earlier}. Choose another folder with -o.")
    check_out(out, clips.resolve(), overwrite=True)
    console.print(
        f"The demo's clips are synthetic, and cotube draws them in {clips}: "
        "a balloon that the camera follows, and six small fish that cross before a fixed one."
    )
    with progress_bars() as progress:
        draw_clips(clips, progress)
        result = localize(
            clips, out, weights=weights, overwrite=True, progress=progress, notify=console.print
        )
        page = build_review(result, clips / TRUTH, progress)
    summarise(result, out, time.monotonic() - started)
    scores = evaluate(result, clips / TRUTH)
    console.print(
        f"Against the drawn boxes, which the run never sees: F1 {scores.f1:.1f} for the boxes, "
        f"and IDF1 {scores.idf1:.1f} for the tracks. Real footage is harder."
    )
    show(page, open_browser=not no_open)
    console.print(f"To try correcting a box:\n  {for_shell('cotube', 'review', str(out), '--live')}")
    console.print("Next, with one subfolder of clips for each kind of object:\n  cotube run clips -o out")
