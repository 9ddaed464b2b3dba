"""Describe the frames on which a user has drawn a box, so that they can teach other frames."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cotube.arrays import fitted_shape
from cotube.boxes import intersection, twice
from cotube.cues.features import Features, packed
from cotube.method.pointing import mean_descriptor, pointed_at
from cotube.runtime.cache import Arrays, Cache
from cotube.runtime.job import advance
from cotube.stages.rereading import Reader, Reel
from cotube.stages.scanning import displayed_aspect
from cotube.stages.survey import Outline, Place
from cotube.stages.work import Work
from cotube.types import Floats, Result

LESSONS_PER_SHOT = 4
"""Hinted frames beyond these are still kept exactly, and still say which instance is meant."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """A hinted frame, and the job that describes it."""

    cache: Cache
    key: str
    reel: Reel
    place: Place
    frame: int
    boxes: Floats
    features: Features
    patches: int


def study(lesson: Lesson) -> None:
    """Store a hinted frame's descriptors, and which of them are the object."""
    with Reader(lesson.reel) as reader:
        frame = reader.frame(lesson.place.offset + lesson.frame - lesson.place.start)
    rows, columns = fitted_shape(displayed_aspect(frame), lesson.patches)
    cell = lesson.features.cell
    descriptors = lesson.features.view(frame.rgb((columns * cell, rows * cell))).descriptors
    found = pointed_at(descriptors, lesson.boxes / twice(frame.size))
    arrays: Arrays = {
        "descriptors": packed(descriptors),
        "object": found,
        "gist": mean_descriptor(descriptors, found),
    }
    lesson.cache.put(lesson.key, arrays)
    advance()


def learn(outlines: Sequence[Outline], hints: Result, work: Work) -> list[Lesson]:
    """Describe a few hinted frames, spread over each shot that has any."""
    lessons, owners, patches = [], {}, work.config.keyframes.patches
    for outline in outlines:
        hinted = hints.boxes_by_frame(outline.source.name)
        whole = np.array([0, 0, *outline.size])
        boxed = [frame for frame, boxes in hinted.items() if intersection(boxes, whole).any()]
        for start, stop in outline.shots if boxed else ():
            frames = boxed[bisect_left(boxed, start) : bisect_left(boxed, stop)]
            for frame in frames[:: -(-len(frames) // LESSONS_PER_SHOT) or 1]:
                place = outline.places[bisect_right(outline.places, frame, key=lambda place: place.stop)]
                key = work.key("lesson", place.key, frame, hinted[frame].tolist())
                where = outline.reels[place.span], place, frame, hinted[frame]
                lessons.append(Lesson(work.cache, key, *where, work.features, patches))
                owners[key] = outline
    errors = work.run("Reading hints", study, [(lesson, 1) for lesson in lessons], model=True)
    for key, error in errors.items():
        owners[key].error = error
    return [lesson for lesson in lessons if lesson.key not in errors]
