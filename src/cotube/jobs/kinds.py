"""For each label: check that its videos' tracks are on one kind of object."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence

import numpy as np

from cotube.arrays import unit
from cotube.boxes import size
from cotube.jobs.outlines import Outline
from cotube.jobs.records import fetch
from cotube.method.discovery.kinds import FEWEST, SMALLEST, boxed_embedding, other_kinds
from cotube.method.discovery.segments import Segment
from cotube.method.tracking.tracks import Track, Tracks
from cotube.runtime.cache import Cache
from cotube.types import Floats

SEGMENTS = 3
"""The most of a video that are looked at."""
VOTING = 0.5
"""The mean score from which a video has a say in what its label's kind is."""


def of_other_kinds(
    outlines: Sequence[Outline], tracks: Mapping[str, Tracks], described: Container[str], cache: Cache
) -> set[str]:
    """Name the videos whose main track is unlike what most of their label's recordings show.

    Args:
        described: The keys of the segments that have descriptors.
    """
    by_label: dict[str, dict[Outline, Track]] = defaultdict(dict)
    for outline in outlines:
        found = tracks.get(outline.source.name)
        if (
            outline.source.label
            and not outline.is_photo
            and found
            and found.tracks
            and found.complete is not None
        ):
            by_label[outline.source.label][outline] = max(found.tracks, key=lambda one: one.scores.sum())
    odd = set()
    for mains in (own for own in by_label.values() if len(own) > FEWEST):
        looks = {one: own for one in mains if (own := _embedding(one, mains[one], described, cache)).any()}
        sure = (pair for pair in enumerate(looks) if _has_a_say(pair[1], mains[pair[1]]))
        if voters := {outline.camera or outline: index for index, outline in sure}:
            unlike = other_kinds(np.stack([*looks.values()]), np.array([*voters.values()]))
            odd |= {
                one.source.name
                for one, own in zip(looks, unlike, strict=True)
                if own and not mains[one].hinted
            }
    return odd


def _has_a_say(outline: Outline, track: Track) -> bool:
    large = np.median(size(track.boxes)) >= SMALLEST * size(outline.places[0].region)
    return bool(large and track.scores.mean() >= VOTING)


def _embedding(outline: Outline, track: Track, described: Container[str], cache: Cache) -> Floats:
    places = [
        place
        for place in outline.places
        if place.key in described and place.start <= track.frames[-1] and track.frames[0] < place.stop
    ]
    parts = [boxed_embedding(fetch(cache, one.key, Segment), one.start, track) for one in places[:SEGMENTS]]
    return unit(np.sum(parts or [np.zeros(1, np.float32)], axis=0))
