"""The last phase, for each video: link its detections into scored tracks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from cotube.jobs.detect import Detected
from cotube.jobs.findings import linked
from cotube.jobs.outlines import Outline
from cotube.jobs.records import fetch, store
from cotube.jobs.work import VERSION, Work
from cotube.method.discovery.keyframes import frame_rate
from cotube.method.logistic import fitted
from cotube.method.tracking.observations import Observations
from cotube.method.tracking.selection import Search, Wanted, track_shot
from cotube.method.tracking.tracks import Tracks
from cotube.runtime.cache import Cache, key
from cotube.runtime.job import advance
from cotube.types import Floats, Hint, Integers, Mask, Result


@dataclass(frozen=True, eq=False)
class Searched:
    """All that linking needs to know of one video, besides its hints."""

    segments: list[str]
    """The keys of their detections."""
    shots: Integers
    """Of each segment."""
    region: Floats
    times: np.ndarray
    lost: Mask
    wanted: Wanted


@dataclass(frozen=True, eq=False)
class LinkJob:
    cache: Cache
    key: str
    video: Searched
    hints: Mapping[int, Hint]

    @property
    def segments(self) -> list[str]:
        return self.video.segments


def latest_key(video: str) -> str:
    """Name the entry in which the last run left a video's `Searched`."""
    return key(VERSION, "latest", video)


def link_jobs(
    outlines: Sequence[Outline], detections: Mapping[str, str], hints: Result, wanted: Wanted, work: Work
) -> dict[Outline, LinkJob]:
    """Return a job for each video that has any detections."""
    jobs = {}
    for outline in outlines:
        if done := [place for place in outline.places if place.key in detections]:
            # Counted individuals are there throughout, so a change of light that looks like a cut is none.
            shots = np.array([0 if wanted.count else place.shot for place in done])
            segments, own = [detections[place.key] for place in done], outline.hints(hints)
            video = Searched(segments, shots, done[0].region, outline.times, outline.lost, wanted)
            jobs[outline] = LinkJob(work.cache, work.key("link", segments, own, wanted, fitted()), video, own)
    return jobs


def link(jobs: Mapping[Outline, LinkJob], work: Work) -> dict[str, Tracks]:
    """Return the tracks by video, and keep what is needed to link one again."""
    for outline, job in jobs.items():
        work.used.add(name := latest_key(outline.source.name))
        store(work.cache, name, job.video)
    return linked(jobs, link_video, work)


def searches(job: LinkJob) -> Iterator[list[Search]]:
    """Yield what each model saw, shot by shot."""
    for _, shot in groupby(zip(job.video.shots, job.segments, strict=True), lambda pair: pair[0]):
        parts = [fetch(job.cache, name, Detected) for _, name in shot]
        yield [
            Search(one.label, Observations.joined([part[index].seen for part in parts]), one.taught)
            for index, one in enumerate(parts[0])
        ]
        advance(len(parts))


def tracks_of(job: LinkJob) -> Tracks:
    """Link every shot of a video."""
    video = job.video
    found = Tracks([], np.zeros(len(video.times), bool), complete := np.zeros(len(video.times), np.float32))
    for shot in filter(None, searches(job)):
        tracks, unboxed, own = track_shot(
            shot, job.hints, video.region, frame_rate(video.times), video.wanted
        )
        found.tracks.extend(tracks)
        found.unboxed[unboxed] = True
        complete[shot[0].seen.frames[0] :][: len(own)] = own
    return found


def link_video(job: LinkJob) -> None:
    """Store a video's tracks."""
    store(job.cache, job.key, tracks_of(job))
