"""The paper's localizer as jobs: describe hinted frames, locate on each segment's keyframes, and link."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np

from cotube.arrays import fitted_shape
from cotube.boxes import twice
from cotube.config import FusionConfig, LinkingConfig
from cotube.jobs.findings import Findings, Steps, linked
from cotube.jobs.outlines import Outline, Place
from cotube.jobs.records import fetch, store
from cotube.jobs.rereads import FrameAt, Reread, reread
from cotube.jobs.work import Work
from cotube.method.cues.features import Features, packed
from cotube.method.discovery.evidence import UserCue, gather, version_of
from cotube.method.discovery.keyframes import displayed_aspect
from cotube.method.discovery.matching import Match
from cotube.method.discovery.segments import Segment
from cotube.method.logistic import fitted
from cotube.method.paper import localizer
from cotube.method.paper.exemplars import Exemplar, hint_cue
from cotube.method.paper.localizer import Located
from cotube.method.segmentation.pointing import pointed_at
from cotube.method.tracking.tracks import Tracks
from cotube.runtime.cache import Cache
from cotube.runtime.job import advance
from cotube.types import Floats, Hint, Integers, Mask, Result, Size

EXEMPLARS_PER_SHOT = 4
"""Hinted frames beyond these are still kept exactly."""


@dataclass(frozen=True, eq=False)
class Locations:
    """The outcome for one segment."""

    keyframes: Integers
    found: list[Located | None]
    masks: Mask
    cues: dict[str, Floats]

    def by_frame(self, place: Place) -> dict[int, Located]:
        """Return the object on the keyframes, with the first and the last held to the segment's ends."""
        own = {place.start + int(at): one for at, one in zip(self.keyframes, self.found, strict=True) if one}
        return own and {place.start: own[min(own)], **own, place.stop - 1: own[max(own)]}


@dataclass(frozen=True, eq=False)
class LinkJob:
    cache: Cache
    key: str
    segments: Sequence[tuple[Place, str]]
    """Each with the key of its locations."""
    hints: Mapping[int, Hint]
    label: str
    size: Size
    config: LinkingConfig


def localize_as_the_paper(
    outlines: Sequence[Outline],
    matches: Mapping[str, str],
    hints: Result,
    cues: Mapping[str, UserCue],
    work: Work,
) -> Findings:
    """Find one object in each shot."""
    keys = locate(outlines, matches, hints, cues, work)
    tracks = linked(link_jobs(outlines, keys, hints, work), link_video, work)
    return Findings(tracks, matches, partial(_steps, work.cache, keys))


def locate(
    outlines: Sequence[Outline],
    matches: Mapping[str, str],
    hints: Result,
    cues: Mapping[str, UserCue],
    work: Work,
) -> dict[str, str]:
    """Return the key of each segment's locations."""
    exemplars = _exemplars(outlines, hints, work)
    settings, keys, wanted = (work.config.fusion, version_of(cues)), {}, []
    for outline in outlines:
        rereads = []
        for place in outline.places:
            inputs = place.key, matches[place.key], exemplars[outline.source.name, place.shot]
            keys[place.key] = work.key("locate", inputs, settings)
            make = partial(_locate, work.cache, *inputs, work.features, cues, work.config.fusion)
            rereads.append(Reread(keys[place.key], place, place.stop - place.start, make))
        wanted.append((outline, rereads))
    reread("Locating", wanted, work)
    return keys


def link_jobs(
    outlines: Sequence[Outline], keys: Mapping[str, str], hints: Result, work: Work
) -> dict[Outline, LinkJob]:
    """Return a job for each video that has any locations."""
    jobs = {}
    for outline in outlines:
        if done := [(place, keys[place.key]) for place in outline.places if work.cache.has(keys[place.key])]:
            own = outline.hints(hints), outline.source.label, outline.size, work.config.linking
            jobs[outline] = LinkJob(work.cache, work.key("link", done, own, fitted()), done, *own)
    return jobs


def _exemplars(outlines: Sequence[Outline], hints: Result, work: Work) -> dict[tuple[str, int], list[str]]:
    """Describe a few hinted frames of each shot that has any. Return their keys by video and shot."""
    wanted = []
    for outline in outlines:
        boxed, rereads = {at: hint.boxes for at, hint in outline.hints(hints).items() if len(hint.boxes)}, []
        for start, stop in outline.shots if boxed else ():
            frames = [frame for frame in boxed if start <= frame < stop]
            for frame in frames[:: -(-len(frames) // EXEMPLARS_PER_SHOT) or 1]:
                place = outline.place_of(frame)
                assert place
                inputs = frame - place.start, boxed[frame], work.config.keyframes.patches
                make = partial(_exemplar, *inputs, work.features)
                rereads.append(Reread(work.key("exemplar", place.key, inputs), place, 1, make))
        wanted.append((outline, rereads))
    reread("Reading hints", wanted, work)
    keys: dict[tuple[str, int], list[str]] = defaultdict(list)
    for outline, rereads in wanted:
        for one in rereads:
            keys[outline.source.name, one.place.shot] += [one.key] if work.cache.has(one.key) else []
    return keys


def _exemplar(number: int, boxes: Floats, patches: int, features: Features, frame_at: FrameAt) -> Exemplar:
    frame = frame_at(number)
    rows, columns = fitted_shape(displayed_aspect(frame), patches)
    descriptors = features.view(frame.rgb((columns * features.cell, rows * features.cell))).descriptors
    advance()
    return Exemplar(packed(descriptors), pointed_at(descriptors, boxes / twice(frame.size)))


def _locate(
    cache: Cache,
    key: str,
    match: str,
    exemplars: Sequence[str],
    features: Features,
    cues: Mapping[str, UserCue],
    config: FusionConfig,
    _: FrameAt,
) -> Locations:
    segment, hinted = fetch(cache, key, Segment), [fetch(cache, one, Exemplar) for one in exemplars]
    hint = hint_cue(hinted, segment.descriptors, features) if hinted else None
    evidence = gather(segment, fetch(cache, match, Match), features, cues, hint)
    found, masks = localizer.locate(segment, evidence, config)
    advance(segment.length)
    return Locations(segment.keyframes, found, masks, evidence.cues)


def link_video(job: LinkJob) -> None:
    """Store a video's tracks."""
    tracks = []
    for _, shot in groupby(job.segments, lambda entry: entry[0].shot):
        found = [fetch(job.cache, key, Locations).by_frame(place) for place, key in shot]
        tracks += [
            localizer.link(run, job.hints, job.label, job.size, job.config) for run in localizer.joined(found)
        ]
        advance(len(found))
    store(job.cache, job.key, Tracks(tracks, np.zeros(job.segments[-1][0].stop, bool)))


def _steps(cache: Cache, keys: Mapping[str, str], place: Place, index: int, frame: int) -> Steps:
    stored = fetch(cache, keys[place.key], Locations)
    found = stored.by_frame(place)
    nearest = min(found, key=lambda number: abs(number - frame), default=frame)
    proposals = found[nearest].proposals.boxes if found else np.empty((0, 4), np.float32)
    cues = {name: cue[index] for name, cue in stored.cues.items()}
    return Steps(cues, stored.masks[index].astype(np.float32), proposals, nearest)
