"""What either localizer hands back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from cotube.jobs.outlines import Outline, Place
from cotube.jobs.records import fetch
from cotube.jobs.work import Work
from cotube.method.detector.detection import Model
from cotube.method.tracking.tracks import Tracks
from cotube.types import Floats


@dataclass(frozen=True, eq=False)
class Steps:
    """What led to the boxes on one frame."""

    cues: Mapping[str, Floats]
    """(h, w) maps of a keyframe. There are none where a saved model was applied."""
    mask: Floats | None
    proposals: Floats
    """(P, 4)"""
    proposed_on: int
    """The frame that the proposals were made on."""


@dataclass(frozen=True, eq=False)
class Findings:
    tracks: Mapping[str, Tracks]
    """Of each video that could be read, by name."""
    matches: Mapping[str, str]
    """The key of each segment's match, if the videos were compared."""
    steps: Callable[[Place, int, int], Steps]
    """Takes a segment, the index of one of its keyframes, and a frame of the video."""
    models: Mapping[str, Model] = field(default_factory=dict)


def linked(jobs: Mapping[Outline, Any], link: Callable[[Any], None], work: Work) -> dict[str, Tracks]:
    """Run each video's last job, and return the tracks by name. A fault is recorded in the outline."""
    errors = work.run("Linking", link, [(job, len(job.segments)) for job in jobs.values()])
    tracks = {}
    for outline, job in jobs.items():
        if job.key in errors:
            outline.error = errors[job.key]
        else:
            tracks[outline.source.name] = fetch(work.cache, job.key, Tracks)
    return tracks
