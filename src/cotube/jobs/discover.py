"""For each label: propose objects on a few of its keyframes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np

from cotube.jobs.outlines import Outline, Place, by_content
from cotube.jobs.records import fetch
from cotube.jobs.rereads import FrameAt, Reread, reread
from cotube.jobs.work import Work
from cotube.method.discovery.common import CommonObject
from cotube.method.discovery.evidence import UserCue, gather, version_of
from cotube.method.discovery.matching import Match
from cotube.method.discovery.pooling import Proposed, pool
from cotube.method.discovery.segments import Segment
from cotube.method.networks import Networks
from cotube.runtime.cache import Cache

KEYFRAMES = 16, 6, 48
"""For a label's videos: the fewest, how many for each segment, and the most."""
PHOTOS = 192
SEGMENTS = 3
"""The most of one shot."""


@dataclass(frozen=True)
class Sampled:
    """Where the proposals on some keyframes of one segment are."""

    key: str
    video: str
    """Its identity."""
    frames: tuple[int, ...]


def discover(
    outlines: Sequence[Outline],
    matches: Mapping[str, str],
    cues: Mapping[str, UserCue],
    networks: Networks,
    work: Work,
) -> dict[str, list[Sampled]]:
    """Return each label's proposals."""
    by_label: dict[str, list[tuple[Outline, Place]]] = defaultdict(list)
    for outline in by_content(outlines):
        by_label[outline.source.label] += [(outline, place) for place in _liveliest(outline)]
    version = networks.version, version_of(cues)
    wanted, sampled = defaultdict(list), defaultdict(list)
    for label, segments in by_label.items():
        for outline, place, keyframes, indices in _spread(segments, work.cache):
            inputs = place.key, matches[place.key], indices, outline.rate
            key, make = (
                work.key("proposals", inputs, version),
                partial(_pool, work.cache, *inputs, cues, networks),
            )
            wanted[outline].append(Reread(key, place, len(indices), make))
            sampled[label].append(
                Sampled(key, outline.identity, tuple((place.start + keyframes[indices]).tolist()))
            )
    reread("Discovering", wanted.items(), work, networks.both)
    return {label: [one for one in own if work.cache.has(one.key)] for label, own in sampled.items()}


def _liveliest(outline: Outline) -> Iterator[Place]:
    """Divide each shot into a few parts, and take from each the segment in which most frames change."""
    for _, own in groupby(outline.places, lambda place: place.shot):
        places = list(own)
        for part in np.array_split(np.arange(len(places)), min(SEGMENTS, len(places))):
            yield max(
                (places[at] for at in part), key=lambda one: outline.changed[one.start : one.stop].sum()
            )


def _spread(
    segments: Sequence[tuple[Outline, Place]], cache: Cache
) -> Iterator[tuple[Outline, Place, np.ndarray, list[int]]]:
    """Share a label's budget of keyframes evenly among its segments, and within each."""
    fewest, each, most = KEYFRAMES
    most = PHOTOS if all(outline.is_photo for outline, _ in segments) else most
    segments = segments[:: len(segments) // (most + 1) + 1]
    for outline, place in segments:
        keyframes = fetch(cache, place.key, np.ndarray, "keyframes")
        count = min(len(keyframes), max(each, -(-fewest // len(segments))), most // len(segments))
        yield (
            outline,
            place,
            keyframes,
            ((np.arange(count) + 0.5) * len(keyframes) / count).astype(int).tolist(),
        )


def _pool(
    cache: Cache,
    key: str,
    match: str,
    indices: list[int],
    rate: float,
    cues: Mapping[str, UserCue],
    networks: Networks,
    frame_at: FrameAt,
) -> list[Proposed]:
    segment = fetch(cache, key, Segment)
    matched = fetch(cache, match, Match)
    best = matched.choice.best if matched.choice else None
    prominence = (
        float(segment.candidates.prominence[best]) if segment.candidates and best is not None else 0.0
    )
    evidence = gather(segment, matched, networks.features, cues)
    common = CommonObject(segment, evidence, networks.features)
    return pool(segment, common, indices, frame_at, rate, prominence, networks.layers, networks.segmenter)
