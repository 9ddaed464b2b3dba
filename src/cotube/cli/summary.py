"""What a finished run says."""

from pathlib import Path
from typing import TYPE_CHECKING

from cotube.cli.console import console
from cotube.runtime.wording import counted, listed

if TYPE_CHECKING:
    from cotube.types import Result

FAULTS = {"partial": "Partly read", "failed": "Not read"}


def summarise(result: "Result", out: Path, seconds: float) -> None:
    """Say what a run found, and what it could not read."""
    from rich.filesize import decimal

    from cotube.runtime.cache import Cache

    for video in result.videos:
        if fault := FAULTS.get(video.status):
            console.print(f"{fault}: {video.name}: {video.error}", style="yellow")
    read = [video for video in result.videos if video.status in ("ok", "partial")]
    frames, boxes = sum(video.frame_count for video in read), sum(len(tube.frames) for tube in result.tubes)
    console.print(
        f"{counted(boxes, 'box')} in {counted(frames, 'frame')} of {counted(len(read), 'input')}, "
        f"in {seconds:.1f} s: {out / 'boxes.csv'}"
    )
    if empty := [video.name for video in read if video.name not in result.tubes_by_video]:
        console.print(f"No object was found in {listed(empty)}.")
    if rejected := [video.name for video in result.videos if video.status == "rejected"]:
        console.print(f"Left out, as the hints say: {listed(rejected)}.")
    if crowded := sum(bool(video.second_instance) for video in read):
        console.print(
            f"A second instance shows in {counted(crowded, 'input')}. --all-instances boxes it too."
        )
    if groups := [group for group in result.groups if len(group) > 1]:
        console.print(f"run.json lists {counted(len(groups), 'group')} of related inputs.")
    console.print(f"The cache takes {decimal(Cache(out).size())}. `cotube clean` drops it.")
