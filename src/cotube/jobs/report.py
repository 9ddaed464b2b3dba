"""Turn what the phases stored into a result."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cotube.arrays import unit
from cotube.jobs.kinds import of_other_kinds
from cotube.jobs.outlines import Outline
from cotube.jobs.records import fetch
from cotube.method.cues.hierarchy import alike_groups, neighbourhoods
from cotube.method.discovery.choice import Choice
from cotube.method.discovery.segments import Segment
from cotube.method.tracking.numbering import track_numbers
from cotube.method.tracking.tracks import COLUMNS, Track, Tracks
from cotube.runtime.cache import Cache
from cotube.types import Floats, Mask, Result, Stretch, Tube, Video

RELATED = 0.33
"""The mean cosine between the objects of videos that form a group."""
MOST_GROUPED = 2000
OTHER_KIND = 0.3
"""The share of its score that a box keeps, in a video that shows another kind than its label's."""
RESEMBLES = 0.4
"""The cosine from which a distractor counts as another label's object."""


def report(
    outlines: Sequence[Outline], matches: Mapping[str, str], tracks: Mapping[str, Tracks], cache: Cache
) -> Result:
    """Gather the tubes, what is known of each video, and the groups among those without a label."""
    embeddings: dict[str, dict[str, Floats]] = defaultdict(dict)
    for outline in outlines:
        keys = [matches[place.key] for place in outline.places if place.key in matches]
        if np.any(own := [fetch(cache, key, np.ndarray, "embedding") for key in keys]):
            embeddings[outline.source.label][outline.source.name] = unit(np.sum(own, axis=0))
    labels = {label: unit(np.sum(list(own.values()), axis=0)) for label, own in embeddings.items() if label}
    tubes, videos, odd = [], [], of_other_kinds(outlines, tracks, matches, cache)
    for outline in outlines:
        found = tracks.get(outline.source.name)
        seconds, scope = outline.times[-1] if len(outline.times) else 0, outline.scope
        searched = (outline.places[0].start, outline.places[-1].stop) if outline.places else (0, 0)
        narrowed = (scope.start, scope.end) != (0, np.inf) and searched != (0, outline.frame_count)
        video = Video(
            name=outline.source.name,
            label=outline.source.label,
            width=outline.size[0],
            height=outline.size[1],
            frame_count=outline.frame_count,
            fps=round(float((len(outline.times) - 1) / seconds), 3) if seconds > 0 else None,
            shots=outline.shots,
            other_objects=_other_objects(outline, matches, labels, cache),
            status="ok" if not outline.error and (found or narrowed) else "partial" if found else "failed",
            error=outline.error,
            analysed=searched if narrowed else None,
            region=scope.region,
            recording=outline.recording,
            camera=outline.camera,
            other_kind=outline.source.name in odd,
        )
        video, new = with_tracks(video, found, outline.times, outline.lost) if found else (video, [])
        tubes += new
        videos.append(video)
    return Result(tubes=tuple(tubes), videos=tuple(videos), groups=_groups(embeddings[""]))


def with_tracks(video: Video, found: Tracks, times: np.ndarray, lost: Mask) -> tuple[Video, list[Tube]]:
    """Add to a video what its tracks say of it, and return it with its tubes."""
    parts: dict[object, list[Track]] = defaultdict(list)
    for track in (track[~lost[track.frames]] for track in found.tracks):
        if len(track.frames):  # An individual that hints name keeps its number after a cut.
            parts[(track.label, track.individual) if track.individual else track].append(track)
    tubes, joins = [], []
    for number, own in zip(
        track_numbers([own[0].individual for own in parts.values()]), parts.values(), strict=True
    ):
        frames, boxes, scores, doubts = (
            np.concatenate([getattr(one, name) for one in own]) for name in COLUMNS
        )
        scores = scores * (OTHER_KIND if video.other_kind else 1)
        tubes.append(
            Tube(video.name, own[0].label, number, frames, times[frames], boxes, scores.astype(np.float32))
        )
        joins += [(frame, number) for frame in frames[doubts].tolist()]
    steps = np.empty(0) if found.complete is None else np.floor(found.complete.astype(float) * 20) / 20
    complete = tuple((at, float(steps[at])) for at in np.flatnonzero(np.diff(steps, prepend=-1)).tolist())
    second = _stretches(found.unboxed)
    return replace(
        video, second_instance=second, complete=complete, doubtful_joins=tuple(sorted(joins))
    ), tubes


def _stretches(flags: Mask) -> tuple[Stretch, ...]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return tuple(zip(edges[::2], edges[1::2], strict=True))


def _other_objects(
    outline: Outline, matches: Mapping[str, str], labels: Mapping[str, Floats], cache: Cache
) -> dict[str, tuple[Stretch, ...]]:
    """Find the frames around each keyframe with a distractor that is like another label's object."""
    others = [label for label in labels if label != outline.source.label]
    flags: dict[str, Mask] = defaultdict(lambda: np.zeros(len(outline.times), bool))
    for place in (place for place in outline.places if others and place.key in matches):
        choice = fetch(cache, matches[place.key], Choice, "choice")
        if not (choice and choice.distractors.any()):
            continue
        segment = fetch(cache, place.key, Segment)
        assert segment.members is not None and segment.candidates
        for distractor in np.flatnonzero(choice.distractors):
            descriptor = segment.candidates.descriptors[distractor]
            for label in (label for label in others if labels[label] @ descriptor > RESEMBLES):
                for index in np.flatnonzero((segment.members == distractor).sum(axis=(1, 2)) > 2).tolist():
                    flags[label][place.start :][slice(*segment.around(index))] = True
    return {label: _stretches(flags[label]) for label in sorted(flags)}


def _groups(embeddings: Mapping[str, Floats]) -> tuple[tuple[str, ...], ...]:
    if not embeddings:
        return ()
    names, descriptors = np.array(list(embeddings), object), np.stack(list(embeddings.values()))
    groups = []
    for members in neighbourhoods(descriptors, MOST_GROUPED):
        found = alike_groups(descriptors[members], RELATED)
        groups += [tuple(names[members[found == group]]) for group in np.unique(found)]
    return tuple(sorted(groups, key=lambda group: (-len(group), group)))
