"""Phase two, for each label: choose the common object, and exchange co-saliency between videos."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cotube.arrays import smoothed, unit
from cotube.config import ChoiceConfig, HierarchyConfig
from cotube.cues.features import Features, unpacked
from cotube.method.choice import choose
from cotube.method.cosaliency import cosaliency
from cotube.method.hierarchy import build_hierarchy, joins, neighbourhoods
from cotube.method.layout import fit_layouts
from cotube.runtime.cache import Arrays, Cache, key
from cotube.runtime.job import advance
from cotube.stages.lessons import Lesson
from cotube.stages.passage import THINGS, fetch, things_from
from cotube.stages.survey import Outline
from cotube.stages.work import Work
from cotube.types import Floats

CIRCLE = 128
"""The most passages that one job relates. A larger label is divided, so the cost stays linear."""
MOST_LESSONS = 64
FEWEST_PHOTOS = 4
"""So many teach a layout."""


@dataclass(frozen=True)
class RelateJob:
    cache: Cache
    key: str
    passages: tuple[str, ...]
    videos: tuple[str, ...]
    """The video of each passage."""
    photos: tuple[int, ...]
    """The passages that are single pictures."""
    labelled: bool
    lessons: tuple[str, ...]
    features: Features
    hierarchy: HierarchyConfig
    choice: ChoiceConfig


def advice_key(circle_key: str, passage: str) -> str:
    """Name the entry in which phase two leaves its word on one passage."""
    return key(circle_key, passage)


def relate_circle(job: RelateJob) -> None:
    """Store, for each passage, its choice of thing and the co-saliency of its representatives."""
    names = [f"representatives.{name}" for name in ("gists", "descriptors", "maps")]
    if job.features.semantic:
        names += ["representatives.members", *(f"things.{name}" for name in THINGS)]
    summaries = [fetch(job.cache, passage, names) for passage in job.passages]
    videos = np.unique(job.videos, return_inverse=True)[1]
    advice = [{"gist": unit(summary["representatives.gists"].mean(axis=0))} for summary in summaries]
    if job.features.semantic:
        _choose(summaries, advice, videos, job)
    _exchange(summaries, advice, videos, job)
    if job.features.semantic and len(job.photos) >= FEWEST_PHOTOS:
        _learn_layout([summaries[at] for at in job.photos], [advice[at] for at in job.photos])
    for passage, arrays in zip(job.passages, advice, strict=True):
        job.cache.put(advice_key(job.key, passage), arrays)
    job.cache.put(job.key, {})
    advance(len(summaries))


def _choose(summaries: list[Arrays], advice: list[Arrays], videos: np.ndarray, job: RelateJob) -> None:
    """Record each choice, and leave only the chosen things in the maps that will be exchanged."""
    shots = [things_from(summary) for summary in summaries]
    gists = [fetch(job.cache, lesson, ["gist"])["gist"] for lesson in job.lessons]
    taught = np.array(gists, np.float32).reshape(len(gists), shots[0].descriptors.shape[1])
    choices = choose(shots, videos, job.choice, labelled=job.labelled, taught=taught)
    for summary, own, things, choice in zip(summaries, advice, shots, choices, strict=True):
        own |= {"chosen": choice.chosen, "rivals": choice.rivals, "margin": np.array(choice.margin)}
        summary["representatives.maps"] *= np.isin(
            summary["representatives.members"], choice.chosen.nonzero()
        )
        own["gist"] = own["gist"] * 0 if choice.best is None else things.descriptors[choice.best]
        summary["representatives.gists"][:] = own["gist"]


def _exchange(summaries: list[Arrays], advice: list[Arrays], videos: np.ndarray, job: RelateJob) -> None:
    """Continue the hierarchy above each passage's representatives, across videos."""
    nodes = [
        (passage, index)
        for passage, summary in enumerate(summaries)
        for index in range(len(summary["representatives.maps"]))
    ]
    node_videos = videos[[passage for passage, _ in nodes]]
    if len(set(node_videos)) < 2 or not job.hierarchy.neighbours:
        return

    def part(name: str, node: int) -> np.ndarray:
        return summaries[nodes[node][0]][f"representatives.{name}"][nodes[node][1]]

    @lru_cache(maxsize=4)
    def descriptors(node: int) -> Floats:
        return unpacked(part("descriptors", node))

    def warp(source: int, values: Floats, target: int) -> Floats:
        advance(0)
        return job.features.warp(descriptors(source), values, descriptors(target))

    gists = np.stack([part("gists", node) for node in range(len(nodes))])
    levels = build_hierarchy(gists, job.hierarchy)
    top = levels[-1].representatives if levels else np.arange(len(nodes))
    spread = job.labelled and job.features.semantic
    partners = joins(gists, node_videos, top, job.hierarchy.neighbours, spread=spread)
    maps = {node: part("maps", node) for node in range(len(nodes))}
    shared = cosaliency(levels, partners, maps, warp)
    by_passage = defaultdict(list)
    for node, (passage, _) in enumerate(nodes):
        by_passage[passage].append(shared[node])
    for passage, own in by_passage.items():
        advice[passage] |= {"cosaliency": np.stack(own), "covered": np.array(len(levels) + 1)}


def _learn_layout(summaries: list[Arrays], advice: list[Arrays]) -> None:
    """Tell each photo how the object is laid out, taking co-saliency as a first guess at it."""

    def descriptors(photo: int) -> Floats:
        advance(0)
        return unpacked(summaries[photo]["representatives.descriptors"][0])

    if all("cosaliency" in own for own in advice):
        guesses = [smoothed(own["cosaliency"][0], descriptors(photo)) for photo, own in enumerate(advice)]
        for own, layout in zip(advice, fit_layouts(descriptors, guesses), strict=True):
            own |= {f"layout.{name}": values for name, values in vars(layout).items()}


def relate(outlines: Sequence[Outline], lessons: Sequence[Lesson], work: Work) -> Mapping[str, str]:
    """Relate the videos of each label, and those without one. Return each passage's advice key."""
    by_label: dict[str, dict[str, str]] = defaultdict(dict)
    for outline in outlines:
        by_label[outline.source.label] |= {place.key: outline.source.name for place in outline.places}
    still = {outline.source.name for outline in outlines if len(outline.times) == 1}
    jobs, settings = [], (work.config.hierarchy, work.config.choice)
    for label, videos in by_label.items():
        taught = [lesson.key for lesson in lessons if lesson.reel.source.label == label]
        teachers = tuple(taught[:: len(taught) // MOST_LESSONS + 1])
        for passages in _circles(list(videos), bool(label), work.cache):
            names = tuple(videos[passage] for passage in passages)
            photos = tuple(index for index, name in enumerate(names) if name in still)
            inputs = passages, names, photos, bool(label), teachers
            jobs.append(
                RelateJob(work.cache, work.key("relate", inputs, settings), *inputs, work.features, *settings)
            )
    advice = {passage: advice_key(job.key, passage) for job in jobs for passage in job.passages}
    work.used.update(advice.values())
    for job in jobs:
        if not all(work.cache.has(advice[passage]) for passage in job.passages):
            work.cache.drop(job.key)
    work.require(work.run("Relating", relate_circle, [(job, len(job.passages)) for job in jobs]))
    return advice


def _circles(passages: list[str], labelled: bool, cache: Cache) -> list[tuple[str, ...]]:
    """Divide passages: a label's into fair samples of it, and unlabelled ones by what they show."""
    count = -(-len(passages) // CIRCLE)
    if labelled or count <= 1:
        return [tuple(passages[index::count]) for index in range(count)]
    name = "representatives.gists"
    gists = np.stack([fetch(cache, passage, [name])[name].mean(axis=0) for passage in passages])
    return [tuple(passages[index] for index in members) for members in neighbourhoods(gists, CIRCLE)]
