"""What a finished run says."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cotube.cli.console import console
from cotube.runtime.wording import MOST_NAMED, counted, listed

if TYPE_CHECKING:
    from cotube.types import Result, Video

FAULTS = {"partial": "Partly read", "failed": "Not read"}
UNSURE = 0.5
"""The mean score below which most boxes are likely to be wrong."""


def summarise(result: "Result", out: Path, seconds: float) -> None:
    """Say what a run found, and what it could not read."""
    from rich.filesize import decimal

    from cotube.runtime.cache import Cache

    for video in result.videos:
        if fault := FAULTS.get(video.status):
            console.print(f"{fault}: {video.name}: {video.error}", style="yellow")
    read = [video for video in result.videos if video.status in ("ok", "partial")]
    frames, boxes = sum(map(_searched, read)), sum(len(tube.frames) for tube in result.tubes)
    console.print(
        f"{counted(boxes, 'box')} in {counted(frames, 'frame')} of {counted(len(read), 'input')}, "
        f"in {seconds:.1f} s: {out / 'boxes.csv'}"
    )
    if outside := [video.name for video in read if video.analysed == (0, 0)]:
        console.print(f"These have no frame between --start and --end: {listed(outside)}.")
    read = [video for video in read if video.analysed != (0, 0)]
    if empty := [video.name for video in read if video.name not in result.tubes_by_video]:
        console.print(f"No object was found in {listed(empty)}.")
    for line in *_kinds_and_copies(read), *_doubts(result, read):
        console.print(line)
    if rejected := [video.name for video in result.videos if video.status == "rejected"]:
        console.print(f"Left out, as the hints say: {listed(rejected)}.")
    if crowded := sum(bool(video.second_instance) for video in read):
        console.print(
            f"A second instance shows in {counted(crowded, 'input')}. --all-instances boxes it too."
        )
    if groups := [group for group in result.groups if len(group) > 1]:
        console.print(f"run.json lists {counted(len(groups), 'group')} of related inputs.")
    if result.settings.get("sample"):
        console.print("This was a trial. The same `cotube run` without --sample does the rest.")
    console.print(f"The cache takes {decimal(Cache(out).size())}. `cotube clean` drops it.")


def _searched(video: "Video") -> int:
    start, stop = video.analysed or (0, video.frame_count)
    return stop - start


def _kinds_and_copies(videos: Sequence["Video"]) -> Iterator[str]:
    if odd := [video.name for video in videos if video.other_kind]:
        yield f"These seem to show another kind of object than their label's, and score low: {listed(odd)}."
    recordings = defaultdict(list)
    for video in (video for video in videos if video.recording):
        recordings[video.recording].append(video.name)
    if shared := [f"({listed(names)})" for names in recordings.values() if len(names) > 1]:
        yield f"Copies or parts of one recording, which count as one: {listed(shared)}."


def _doubts(result: "Result", videos: Sequence["Video"]) -> Iterator[str]:
    """Name the labels with poor boxes or none, and such videos of the other labels."""

    def unsure(own: Sequence["Video"]) -> bool:
        scores = [tube.scores for video in own for tube in result.tubes_by_video.get(video.name, ())]
        return not scores or sum(one.sum() for one in scores) < UNSURE * sum(map(len, scores))

    by_label = defaultdict(list)
    for video in videos:
        if not video.other_kind:
            by_label[video.label].append(video)
    labels = [label for label in sorted(by_label) if label and unsure(by_label[label])]
    singles = [
        video
        for label, own in by_label.items()
        if label not in labels
        for video in own
        if unsure([video]) and not _surely_empty(result, video)
    ]
    # Only the places that are printed are worked out.
    places = [f"{label} ({_best_frame(result, by_label[label])})" for label in labels[:MOST_NAMED]]
    if labels:
        places += labels[MOST_NAMED:]
        yield f"cotube is unsure of these labels. One drawn box would help most here: {listed(places)}."
    if singles:
        places = [_best_frame(result, [video]) for video in singles[:MOST_NAMED]]
        places += [video.name for video in singles[MOST_NAMED:]]
        yield f"cotube is unsure of these videos. One drawn box would help most here: {listed(places)}."


def _surely_empty(result: "Result", video: "Video") -> bool:
    searched = video.completeness()[slice(*video.analysed or [None])]
    return bool(video.complete and video.name not in result.tubes_by_video and searched.mean() >= UNSURE)


def _best_frame(result: "Result", videos: Sequence["Video"]) -> str:
    from cotube.doubts import doubt

    def worst(video: "Video") -> tuple[float, str]:
        start, stop = video.analysed or (0, video.frame_count)
        own = doubt(result, video)[start:stop]
        (equal,) = (own == own.max()).nonzero()
        return float(own.max()), f"{video.name} frame {start + equal[len(equal) // 2]}"

    return max(map(worst, videos))[1]
