"""Fit boxes that come back from another tool to a run's videos: their names, sizes and classes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from cotube.errors import FormatError, VideoError
from cotube.formats.file_names import Origins
from cotube.formats.gathering import CLASSES, FRACTIONS
from cotube.formats.names import class_key, matched, named_videos
from cotube.runtime.wording import counted, listed
from cotube.types import Result, Size, Source, Tube, Video
from cotube.video import read


def fitted(boxes: Result, videos: Sequence[Source] | Sequence[Video]) -> tuple[Result, list[str]]:
    """Return truth or hints in the names and pixels of a run's videos, and what the user should be told.

    Only the boxes of each video's own class are kept. Videos that the run lacks keep their names.

    Args:
        videos: What a run recorded, or its sources. One frame is read of a source whose size is needed.
    """
    known = {video.name: video for video in videos}
    boxes = matched(boxes, known)
    places = _places(boxes, known)
    stated = {video.name: (video.width, video.height) for video in boxes.videos if video.width}
    sizes = {name: _size(known[name]) for name in {places[it][0] for it in stated} if name in known}
    scales, scaled, unknown = {}, set(), set()
    for name, size in stated.items():
        video = places[name][0]
        if (own := sizes.get(video)) is None:
            if video in known or size == FRACTIONS:
                unknown.add(video)
        elif size not in (own, (own[0] + own[0] % 2, own[1] + own[1] % 2)):  # a copy is padded to even sides
            scales[name] = np.array([own[0] / size[0], own[1] / size[1]] * 2, np.float32)
            scaled |= {video} if size != FRACTIONS else set()

    def moved(frames: Mapping[str, frozenset[int]]) -> dict[str, frozenset[int]]:
        merged: dict[str, set[int]] = defaultdict(set)
        for name, own in frames.items():
            merged[places[name][0]].update(frame + places[name][1] for frame in own)
        return {video: frozenset(own) for video, own in merged.items()}

    def move(tube: Tube) -> Tube:
        video, first = places[tube.video]
        return replace(
            tube, video=video, frames=tube.frames + first, boxes=tube.boxes * scales.get(tube.video, 1)
        )

    placed = replace(
        boxes,
        tubes=tuple(map(move, boxes.tubes)),
        empty=moved(boxes.empty),
        partial=moved(boxes.partial),
        rejected=frozenset(places[name][0] for name in boxes.rejected),
        videos=tuple(replace(it, name=places[it.name][0]) for it in boxes.videos if it.frame_count),
    )
    labels = {name: video.label for name, video in known.items()}
    result, messages = _own_classes(_without(placed, unknown), labels)
    if scaled:
        messages.append(f"Scaled the boxes that were drawn at another size: {listed(sorted(scaled))}")
    if unknown:
        messages.append(
            f"The boxes on these videos are not used, as no readable video gives their size: "
            f"{listed(sorted(unknown))}"
        )
    return result, messages


def _places(boxes: Result, videos: Collection[str]) -> dict[str, tuple[str, int]]:
    """Return the video and the first frame that each name stands for."""
    places = {name: (name, 0) for name in sorted(named_videos(boxes))}
    if CLASSES not in boxes.settings:  # a table, whose names no tool has changed
        return places
    origins, taken = Origins(videos), dict[tuple[str, int], str]()
    for name in places:
        video, first = places[name] = origins(name) or (name, 0)
        for frame in boxes.boxes_by_frame(name):
            if (other := taken.setdefault((video, first + frame), name)) != name:
                raise FormatError(
                    f"Frame {first + frame} of {video} is annotated twice, as {other} and as {name}. "
                    "Remove one of them."
                )
    return places


def _size(video: Source | Video) -> Size | None:
    if isinstance(video, Video):
        return (video.width, video.height) if video.width else None
    try:
        with closing(read(video)) as frames:
            return next((frame.size for frame in frames), None)
    except VideoError:
        return None


def _own_classes(boxes: Result, labels: Mapping[str, str]) -> tuple[Result, list[str]]:
    """Keep the boxes of each video's label. Where the file does not know it, a lone class stands for it."""
    offered = {*boxes.settings.get(CLASSES, ()), *(tube.label for tube in boxes.tubes)} - {""}
    in_file, in_run = set(map(class_key, offered)), set(map(class_key, labels.values()))
    tubes, empty, renamed, unclear = [], dict(boxes.empty), set(), set()
    others: Counter[str] = Counter()
    for video, own in boxes.tubes_by_video.items():
        used = {class_key(tube.label): tube.label for tube in own if tube.label}
        if video not in labels or not used:
            tubes += own
            continue
        if (meant := class_key(labels[video])) not in in_file:
            if len(foreign := used.keys() - in_run) != 1:
                unclear.add(video)
                continue
            meant = min(foreign)
            renamed |= {f"{used[meant]} as {labels[video]}"} if labels[video] else set()
        vacated: set[int] = set()
        occupied: set[int] = set()
        for tube in own:
            key = class_key(tube.label) if tube.label else meant
            if key == meant:
                tubes.append(tube)
            else:
                others[tube.label] += len(tube.frames)
            # A frame that shows another of the run's classes must not become a background image.
            (occupied if key == meant or key in in_run else vacated).update(tube.frames.tolist())
        if vacated := vacated - occupied - boxes.partial.get(video, frozenset()):
            empty[video] = empty.get(video, frozenset()) | vacated
    messages = []
    if others:
        counts = listed([f"{label} ({counted(count, 'box')})" for label, count in sorted(others.items())])
        messages.append(f"Boxes of another class than their video's label are not used: {counts}")
    if renamed:
        messages.append(f"The boxes name none of these labels, so cotube took {listed(sorted(renamed))}.")
    if unclear:
        messages.append(
            f"The boxes on these videos are not used, as no class is clearly their label's: "
            f"{listed(sorted(unclear))}. Give the class and the label the same name."
        )
    return _without(replace(boxes, tubes=tuple(tubes), empty=empty), unclear), messages


def _without(boxes: Result, videos: Collection[str]) -> Result:
    tubes = tuple(tube for tube in boxes.tubes if tube.video not in videos)
    boxed = {tube.video for tube in tubes}
    return replace(
        boxes,
        tubes=tubes,
        empty={name: frames for name, frames in boxes.empty.items() if name not in videos},
        partial={name: frames for name, frames in boxes.partial.items() if name in boxed},
    )
