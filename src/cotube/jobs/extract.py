"""Run phase one on every video, and put its chunks together again into numbered frames and shots."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace

import numpy as np

from cotube.jobs.extract_chunk import PATH, ChunkOutline, Description, ExtractJob, extract_chunk
from cotube.jobs.outlines import Outline, Place
from cotube.jobs.records import fetch, store
from cotube.jobs.rereading import Reel
from cotube.jobs.work import VERSION, Work
from cotube.method.discovery.keyframes import MOST_KEYFRAMES
from cotube.method.discovery.recordings import Ends, recordings_and_cameras
from cotube.runtime.cache import Cache, fingerprint, key
from cotube.runtime.job import advance
from cotube.types import Source
from cotube.video import Chunk, split
from cotube.video.chunks import Entry
from cotube.video.excerpts import excerpt, find_anchors
from cotube.video.listing import natural_key
from cotube.video.shots import is_cut

CHUNK_FRAMES = 600
"""The unit of parallel work, and about the most that an interruption loses."""
DESCRIBED = 16, 6
"""The most keyframes of a segment that the detector's seeds are sought on: in a short video, and a long."""


@dataclass(frozen=True, eq=False)
class Division:
    content: str
    """A digest of all the source's bytes."""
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
    cuts = json.dumps([astuple(one) for one in chunks])
    store(job.cache, job.key, Division(_content(job.source), cuts, np.array(anchors, int)))
    advance()


def _content(source: Source) -> str:
    digest = hashlib.sha256()
    for path in source.images or [source.path]:
        digest.update(b"next file")
        with suppress(OSError), path.open("rb") as file:  # The reader will name the cause.
            while block := file.read(2**22):
                digest.update(block)
                advance(0)
    return digest.hexdigest()


def extract(sources: Sequence[Source], work: Work, *, described: bool = True) -> list[Outline]:
    """Find every video's shots and, if `described`, its cues. A fault in one is recorded in its outline."""
    splits = [
        SplitJob(work.cache, work.key("split", one.name, fingerprint(one.images or [one.path])), one)
        for one in sources
    ]
    errors = work.run("Opening", find_chunks, [(job, 1) for job in splits])
    outlines = [Outline(job.source, scope=work.scope, error=errors.get(job.key)) for job in splits]
    copies: Counter[object] = Counter()
    jobs, contents = {}, {}
    for outline, opened in zip(outlines, splits, strict=True):
        if not outline.error:
            division = fetch(work.cache, opened.key, Division)
            content = contents[outline] = division.content
            outline.identity, outline.is_copy = (
                key(content, copies[content]),
                bool(copies[content, outline.source.label]),
            )
            copies.update([content, (content, outline.source.label)])
            jobs[outline] = _extract_jobs(outline, division, described, work)
    every = [(job, job.chunk.estimate) for own in jobs.values() for job in own]
    for job, _ in every:
        if described and not all(map(work.cache.has, _segment_keys(job))):
            work.cache.drop(job.key)
    errors = work.run("Extracting", extract_chunk, every, networks=[work.features] if described else [])
    work.used.update(name for job, _ in every for name in _segment_keys(job))
    for outline, own in jobs.items():
        _join_chunks(outline, own, contents[outline], errors)
    _relate([outline for outline in outlines if outline.ends])
    return outlines


def _segment_keys(job: ExtractJob) -> list[str]:
    return (
        [one.key for one in fetch(job.cache, job.key, ChunkOutline).segments]
        if job.cache.has(job.key)
        else []
    )


def _extract_jobs(outline: Outline, division: Division, described: bool, work: Work) -> list[ExtractJob]:
    """Return a job for each chunk up to the scope's end. Only decoding can number the frames."""
    chunks = [
        Chunk(estimate, Entry(*start) if isinstance(start, list) else start, *rest)
        for estimate, start, *rest in json.loads(division.chunks)
    ]
    most = DESCRIBED[len(chunks) > 1] if work.features.semantic else MOST_KEYFRAMES + 1
    settings = work.config.keyframes, work.config.hierarchy.branching, most
    description, jobs = Description(work.features, *settings) if described else None, []
    for chunk, following in zip(chunks, [*chunks[1:], None], strict=True):
        if chunk.seconds >= work.scope.end:
            outline.unread += chunk.estimate
            continue
        start = work.scope.start if work.scope.start > chunk.seconds else 0.0
        end = np.inf if following and following.seconds <= work.scope.end else work.scope.end
        scope = replace(work.scope, start=start, end=end)
        stem = key(
            VERSION, outline.identity, chunk, scope.region, described and (work.features.version, settings)
        )
        source = excerpt(outline.source, chunk, division.anchors.tolist())
        jobs.append(
            ExtractJob(work.cache, work.key("extract", stem, scope), stem, source, chunk, scope, description)
        )
    return jobs


def _join_chunks(
    outline: Outline, jobs: Sequence[ExtractJob], content: str, errors: Mapping[str, str]
) -> None:
    times, lost, changed, before, shot = [outline.times], [outline.lost], [outline.changed], 0, 0
    for job in jobs:
        if job.key in errors:  # Without this chunk's length, the frames after it cannot be numbered.
            outline.error, outline.unread = errors[job.key], 0
            break
        stored = fetch(job.cache, job.key, ChunkOutline)
        outline.error = outline.error or stored.damage.replace(PATH, str(job.source.path)) or None
        if not len(stored.times):
            continue
        outline.size = tuple(stored.size.tolist())
        outline.reels[job.chunk] = Reel(job.source, job.chunk, stored.packets, bool(stored.damage))
        changed.append(np.zeros(len(stored.times), bool))
        for one in stored.segments:
            shot += bool(outline.ends and is_cut(outline.ends.last, one.first))
            outline.ends = Ends(content, (outline.ends or one).first, one.last, one.pace)
            start, length = before + one.offset, len(one.changed)
            outline.places.append(
                Place(one.key, job.chunk, one.offset, start, start + length, shot, one.region)
            )
            changed[-1][one.offset : one.offset + length] = one.changed
        times.append(stored.times)
        lost.append(stored.lost)
        before += len(stored.times)
    outline.times, outline.lost, outline.changed = map(np.concatenate, (times, lost, changed))
    outline.times -= outline.times[:1]


def _relate(outlines: Sequence[Outline]) -> None:
    """Name each video's recording and camera, where it shares them."""
    outlines = sorted(outlines, key=lambda outline: natural_key(outline.source.name))
    ends = [outline.ends for outline in outlines if outline.ends]
    for field, numbers in zip(
        ("recording", "camera"), recordings_and_cameras(ends) if ends else (), strict=False
    ):
        _, firsts, counts = np.unique(numbers, return_index=True, return_counts=True)
        for outline, number in zip(outlines, numbers, strict=True):
            setattr(outline, field, outlines[firsts[number]].source.name if counts[number] > 1 else "")
