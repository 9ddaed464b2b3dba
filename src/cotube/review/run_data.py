"""What the review page knows about a run as a whole, as data that JSON can hold."""

import os
from collections.abc import Sequence
from typing import Any

from cotube.method.tracking.anchors import SAME_INSTANCE
from cotube.review.media import PREVIEW_RATE, digest
from cotube.runtime.wording import for_shell
from cotube.types import Result


def run_data(result: Result, videos: Sequence[dict[str, Any]], has_truth: bool) -> dict[str, Any]:
    """Return the page's index of a run, given each readable video's summary."""
    assert result.clips is not None and result.out is not None
    clips, out = result.clips.resolve(), result.out.resolve()
    groups = {name: number for number, group in enumerate(result.groups, 1) for name in group}
    problems = [
        {"name": video.name, "kind": "Failed", "error": video.error or "No frame could be read."}
        for video in result.videos
        if not video.frame_count
    ]
    problems += [
        {"name": video["name"], "kind": "Partly read" if "media" in video else "No preview", "error": error}
        for video in videos
        if (error := video["error"])
    ]
    for problem in problems:
        problem["error"] = problem["error"].replace(f"{result.clips}{os.sep}", "")
    return {
        # Edits are stored under this, so it must tell runs apart and outlast reruns.
        "id": digest(str(clips), str(out)),
        # This changes with the hints, and so with the numbers of the tracks.
        "edition": digest([video["hints"] for video in videos], [video["status"] for video in videos]),
        "title": clips.name,
        "stills": result.stills,
        "mainInstance": result.settings.get("all_instances") is False,
        "hasTruth": has_truth,
        "sameInstance": SAME_INSTANCE,
        "previewRate": PREVIEW_RATE,
        "commands": {name: for_shell("cotube", name, str(out)) for name in ("update", "review")},
        "problems": problems,
        "videos": [video | {"group": groups.get(video["name"])} for video in videos],
    }
