"""For each label: compare its videos' segments with each other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cotube.config import ChoiceConfig, HierarchyConfig
from cotube.jobs.outlines import Outline, Place, by_content
from cotube.jobs.records import fetch, store
from cotube.jobs.work import Work
from cotube.method.cues.features import Features
from cotube.method.cues.hierarchy import neighbourhoods
from cotube.method.discovery.choice import Witnesses
from cotube.method.discovery.matching import match_segments
from cotube.method.discovery.segments import Segment
from cotube.runtime.cache import Cache, key
from cotube.runtime.job import advance

BATCH = 128
"""The most segments that one job compares. A larger label is divided, so the cost stays linear."""


@dataclass(frozen=True)
class MatchJob:
    cache: Cache
    key: str
    segments: tuple[str, ...]
    witnesses: Witnesses
    photos: tuple[int, ...]
    """The indices of the segments that are photos."""
    labelled: bool
    features: Features
    hierarchy: HierarchyConfig
    choice: ChoiceConfig


def match_batch(job: MatchJob) -> None:
    """Store each segment's match."""
    summaries = [fetch(job.cache, segment, Segment).summary for segment in job.segments]
    matches = match_segments(
        summaries, job.witnesses, job.photos, job.labelled, job.features, job.hierarchy, job.choice
    )
    for segment, own in zip(job.segments, matches, strict=True):
        store(job.cache, key(job.key, segment), own)
    store(job.cache, job.key, None)
    advance(len(summaries))


def match(outlines: Sequence[Outline], work: Work) -> dict[str, str]:
    """Compare the videos of each label, and those without one. Return the key of each segment's match."""
    by_label: dict[str, dict[str, tuple[Outline, Place]]] = defaultdict(dict)
    for outline in by_content(outlines):
        by_label[outline.source.label] |= {place.key: (outline, place) for place in outline.places}
    jobs, settings = [], (work.config.hierarchy, work.config.choice)
    for label, owners in by_label.items():
        for segments in _batches(list(owners), bool(label), work.cache):
            photos = tuple(index for index, segment in enumerate(segments) if owners[segment][0].is_photo)
            inputs = segments, _witnesses([owners[segment] for segment in segments]), photos, bool(label)
            jobs.append(
                MatchJob(work.cache, work.key("match", inputs, settings), *inputs, work.features, *settings)
            )
    matches = {segment: key(job.key, segment) for job in jobs for segment in job.segments}
    work.used.update(matches.values())
    for job in jobs:
        if not all(work.cache.has(matches[segment]) for segment in job.segments):
            work.cache.drop(job.key)
    work.require(work.run("Matching", match_batch, [(job, len(job.segments)) for job in jobs]))
    return matches


def _witnesses(segments: Sequence[tuple[Outline, Place]]) -> Witnesses:
    def numbered(names: Sequence[object]) -> np.ndarray:
        numbers: dict[object, int] = {}
        return np.array([numbers.setdefault(name, len(numbers)) for name in names])

    return Witnesses(
        numbered([outline.camera or outline for outline, _ in segments]),
        numbered([outline.camera or (outline, place.shot) for outline, place in segments]),
    )


def _batches(segments: list[str], labelled: bool, cache: Cache) -> list[tuple[str, ...]]:
    """Divide segments: a label's into fair samples of it, and unlabelled ones by what they show."""
    count = -(-len(segments) // BATCH)
    if labelled or count <= 1:
        return [tuple(segments[index::count]) for index in range(count)]
    embeddings = np.stack([fetch(cache, one, np.ndarray, "embeddings").mean(axis=0) for one in segments])
    return [tuple(segments[index] for index in members) for members in neighbourhoods(embeddings, BATCH)]
