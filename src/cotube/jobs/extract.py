"""Run phase one on every video, and put its chunks together again into numbered frames and shots."""

import json
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from itertools import pairwise

import numpy as np

from cotube.boxes import clipped, extent
from cotube.jobs.extract_chunk import ChunkOutline, ExtractJob, extract_chunk, segment_key
from cotube.jobs.records import fetch, store
from cotube.jobs.rereading import Reel
from cotube.jobs.work import Work
from cotube.runtime.cache import Cache, fingerprint
from cotube.runtime.job import advance
from cotube.types import Hint, Result, Size, Source, Stretch
from cotube.video import Chunk, split
from cotube.video.chunks import Entry
from cotube.video.excerpts import excerpt, find_anchors
from cotube.video.shots import is_cut

CHUNK_FRAMES = 600
"""The unit of parallel work, and about the most that an interruption loses."""


@dataclass(frozen=True)
class Place:
    """Where a segment lies in its video."""

    key: str
    chunk: Chunk
    offset: int
    """Frames of the chunk before it."""
    start: int
    stop: int
    shot: int

    def within(self, hints: Mapping[int, Hint]) -> dict[int, Hint]:
        """Return the hints on this segment, with their frames counted from its start."""
        return {at - self.start: hints[at] for at in range(self.start, self.stop) if at in hints}


@dataclass(eq=False)
class Outline:
    """A video as phase one found it. One that could not be read has no places."""

    source: Source
    identity: str = ""
    """Changes with the content of the source."""
    size: Size = (0, 0)
    places: list[Place] = field(default_factory=list)
    times: np.ndarray = field(default_factory=lambda: np.empty(0))
    lost: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    error: str | None = None
    reels: dict[Chunk, Reel] = field(default_factory=dict)

    @property
    def shots(self) -> tuple[Stretch, ...]:
        starts = {place.shot: place.start for place in reversed(self.places)}
        return tuple(pairwise([*sorted(starts.values()), len(self.times)]))

    @property
    def is_photo(self) -> bool:
        return len(self.times) == 1

    def place_of(self, frame: int) -> Place:
        return self.places[bisect_right(self.places, frame, key=lambda place: place.stop)]

    def hints(self, hints: Result) -> dict[int, Hint]:
        """Return the hints on the frames that the video has, cut to its picture."""
        own, whole = {}, np.array([0, 0, *self.size], np.float32)
        for frame, hint in hints.hints_by_frame(self.source.name).items():
            boxes = clipped(hint.boxes, whole)
            boxes = boxes[(extent(boxes) >= 1).all(axis=1)]
            if frame < len(self.times) and not self.lost[frame] and (len(boxes) or not len(hint.boxes)):
                own[frame] = replace(hint, boxes=boxes)
        return own


@dataclass(frozen=True, eq=False)
class Division:
    chunks: str
    """As JSON."""
    anchors: np.ndarray


@dataclass(frozen=True)
class SplitJob:
    cache: Cache
    key: str
    source: Source


def find_chunks(job: SplitJob) -> None:
    """Store where a video can be divided. Opening it may crash, so this too is a worker's job."""
    chunks = split(job.source, CHUNK_FRAMES)
    anchors = []
    for anchor in find_anchors(job.source, chunks):
        anchors.append(anchor)
        advance(0)
    store(job.cache, job.key, Division(json.dumps([astuple(one) for one in chunks]), np.array(anchors, int)))
    advance()


def extract(sources: Sequence[Source], work: Work) -> list[Outline]:
    """Describe every video. A fault in one is recorded in its outline."""
    splits = [
        SplitJob(
            work.cache, work.key("split", source.name, fingerprint(source.images or [source.path])), source
        )
        for source in sources
    ]
    errors = work.run("Opening", find_chunks, [(job, 1) for job in splits])
    jobs = {job.key: [] if job.key in errors else _extract_jobs(job, work) for job in splits}
    every = [(job, job.chunk.estimate) for own in jobs.values() for job in own]
    for job, _ in every:
        if not all(map(work.cache.has, _segment_keys(job))):
            work.cache.drop(job.key)
    errors |= work.run("Extracting", extract_chunk, every, networks=[work.features])
    work.used.update(name for job, _ in every for name in _segment_keys(job))
    return [_outline(job, jobs[job.key], errors) for job in splits]


def _segment_keys(job: ExtractJob) -> list[str]:
    count = len(fetch(job.cache, job.key, ChunkOutline).lengths) if job.cache.has(job.key) else 0
    return [segment_key(job.key, index) for index in range(count)]


def _extract_jobs(job: SplitJob, work: Work) -> list[ExtractJob]:
    settings = work.config.keyframes, work.config.hierarchy.branching
    stored = fetch(work.cache, job.key, Division)
    anchors = stored.anchors.tolist()
    chunks = [
        Chunk(estimate, Entry(*start) if isinstance(start, list) else start, *rest)
        for estimate, start, *rest in json.loads(stored.chunks)
    ]
    keys = [work.key("extract", job.key, chunk, work.features.version, settings) for chunk in chunks]
    return [
        ExtractJob(work.cache, name, excerpt(job.source, chunk, anchors), chunk, work.features, *settings)
        for name, chunk in zip(keys, chunks, strict=True)
    ]


def _outline(opened: SplitJob, jobs: Sequence[ExtractJob], errors: Mapping[str, str]) -> Outline:
    outline = Outline(opened.source, opened.key, error=errors.get(opened.key))
    times, lost, last, start, shot = [outline.times], [outline.lost], None, 0, 0
    for job in jobs:
        if job.key in errors:  # Without this chunk's length, the frames after it cannot be numbered.
            outline.error = errors[job.key]
            break
        stored = fetch(job.cache, job.key, ChunkOutline)
        outline.error = outline.error or stored.damage or None
        if stored.first is None:
            continue
        outline.reels[job.chunk] = Reel(job.source, job.chunk, stored.packets, bool(stored.damage))
        stored.cuts[0] = last is not None and is_cut(last, stored.first)
        outline.size, last, offset = tuple(stored.size.tolist()), stored.last, 0
        for index, (length, cut) in enumerate(zip(stored.lengths.tolist(), stored.cuts, strict=True)):
            shot += int(cut)
            outline.places.append(
                Place(segment_key(job.key, index), job.chunk, offset, start, start + length, shot)
            )
            start, offset = start + length, offset + length
        times.append(stored.times)
        lost.append(stored.lost)
    outline.times, outline.lost = np.concatenate(times), np.concatenate(lost)
    outline.times -= outline.times[:1]
    return outline
