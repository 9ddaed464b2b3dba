"""Compare the segments of a label: choose the common object, and exchange co-saliency."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from cotube.arrays import smoothed, unit
from cotube.config import ChoiceConfig, HierarchyConfig
from cotube.method.cues.cosaliency import cosaliency
from cotube.method.cues.features import Features, unpacked
from cotube.method.cues.hierarchy import build_hierarchy, joins
from cotube.method.discovery.choice import Choice, Witnesses, choose
from cotube.method.discovery.layout import Layout, fit_layouts
from cotube.method.discovery.segments import Summary
from cotube.runtime.job import advance
from cotube.types import Floats, Integers

FEWEST_PHOTOS = 4
"""So many teach a layout."""


@dataclass(eq=False)
class Match:
    """What the other videos say of one segment."""

    embedding: Floats
    """Of its object, and all zeros if it has none."""
    choice: Choice | None = None
    cosaliency: Floats | None = None
    """(R, h, w) for its representatives."""
    levels: int = 0
    """How many levels of the hierarchy the co-saliency has covered."""
    layout: Layout | None = None


def match_segments(
    summaries: Sequence[Summary],
    witnesses: Witnesses,
    photos: Sequence[int],
    labelled: bool,
    features: Features,
    hierarchy: HierarchyConfig,
    choice: ChoiceConfig,
) -> list[Match]:
    """Return a match for each segment.

    Args:
        photos: The indices of the segments that are photos.
    """
    summaries, matches = list(summaries), [Match(unit(one.embeddings.mean(axis=0))) for one in summaries]
    shots = [one.candidates for one in summaries if one.candidates]
    for index, verdict in enumerate(choose(shots, witnesses, choice, labelled=labelled) if shots else ()):
        own, best = summaries[index], verdict.best
        embedding = 0 * matches[index].embedding if best is None else shots[index].descriptors[best]
        matches[index] = Match(embedding, verdict)
        maps = own.maps * np.isin(np.asarray(own.members), verdict.chosen.nonzero())
        summaries[index] = replace(own, maps=maps, embeddings=np.tile(embedding, (len(maps), 1)))
    if witnesses.cameras.any() and hierarchy.neighbours:
        _exchange(summaries, matches, witnesses.cameras, features, hierarchy, spread=labelled and bool(shots))
        if shots and len(photos) >= FEWEST_PHOTOS:
            _learn_layout([summaries[at] for at in photos], [matches[at] for at in photos])
    return matches


def _exchange(
    summaries: Sequence[Summary],
    matches: Sequence[Match],
    videos: Integers,
    features: Features,
    config: HierarchyConfig,
    *,
    spread: bool,
) -> None:
    """Continue the hierarchy above each segment's representatives, across videos."""
    nodes = [(segment, index) for segment, one in enumerate(summaries) for index in range(len(one.maps))]

    @lru_cache(maxsize=4)
    def descriptors(node: int) -> Floats:
        return unpacked(summaries[nodes[node][0]].descriptors[nodes[node][1]])

    def warp(source: int, values: Floats, target: int) -> Floats:
        advance(0)
        return features.warp(descriptors(source), values, descriptors(target))

    embeddings = np.concatenate([one.embeddings for one in summaries])
    levels = build_hierarchy(embeddings, config)
    top = levels[-1].representatives if levels else np.arange(len(nodes))
    partners = joins(embeddings, videos[[at for at, _ in nodes]], top, config.neighbours, spread=spread)
    shared = cosaliency(levels, partners, dict(enumerate(m for one in summaries for m in one.maps)), warp)
    by_segment = defaultdict(list)
    for node, (segment, _) in enumerate(nodes):
        by_segment[segment].append(shared[node])
    for segment, own in by_segment.items():
        matches[segment].cosaliency, matches[segment].levels = np.stack(own), len(levels) + 1


def _learn_layout(summaries: Sequence[Summary], matches: Sequence[Match]) -> None:
    """Tell each photo how the object is laid out, taking co-saliency as a first guess at it."""

    def descriptors(photo: int) -> Floats:
        advance(0)
        return unpacked(summaries[photo].descriptors[0])

    guesses = [smoothed(np.asarray(one.cosaliency)[0], descriptors(at)) for at, one in enumerate(matches)]
    for match, layout in zip(matches, fit_layouts(descriptors, guesses), strict=True):
        match.layout = layout
