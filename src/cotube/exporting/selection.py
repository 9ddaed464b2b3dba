"""Which frames are fit to train on, judged from the run alone, before any is decoded."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cotube.exporting.footage import Footage, visible
from cotube.exporting.options import ExportOptions
from cotube.exporting.summary import Reason
from cotube.formats.names import class_key
from cotube.types import Floats, Integers, Mask, Stretch, Tube

LEAST_CHANCE = 0.6
"""That a frame's boxes are all right and none is missing. Higher gives fewer and better images."""
MOST_INDEPENDENT = 2
"""The most chances of a fault that a frame's boxes count as. With more, no crowd would ever be exported."""


@dataclass(frozen=True, eq=False)
class Selection:
    """Each frame of a video is in exactly one of `boxed`, `empty` and `left_out`."""

    boxed: Integers
    empty: Integers
    left_out: Counter[Reason]
    chances: Floats
    """(frame_count,) that a frame's boxes are all right and none is missing."""


def select(footage: Footage, classes: Collection[str], options: ExportOptions) -> Selection:
    """Sort a video's frames."""
    video, hinted = footage.video, footage.hinted
    complete, right = np.where(hinted, np.float32(1), video.completeness()), np.ones(video.frame_count)
    boxes = np.zeros(video.frame_count, dtype=np.int64)
    tests = {
        Reason.UNSEARCHED: ~footage.searched & ~hinted,
        Reason.OTHER_KIND: ~hinted & footage.stray(options),
    }
    tests |= {reason: np.zeros_like(hinted) for reason in (Reason.UNSURE, Reason.OUTSIDE)}
    for tube in footage.tubes:
        boxes[tube.frames] += 1
        right[tube.frames] *= tube.scores
        tests[Reason.UNSURE][tube.frames] |= tube.scores < np.float32(options.min_score)
        tests[Reason.OUTSIDE][tube.frames] |= ~visible(tube)

    boxed = boxes > 0
    # The boxes of one frame tend to be right or wrong together, so their plain product is too low.
    independent = np.sqrt(boxes).clip(max=MOST_INDEPENDENT)
    chances = (complete * right ** (independent / boxes.clip(1))).astype(np.float32)
    together = (boxes > 1) & bool(video.complete and options.min_score >= ExportOptions.min_score)
    incomplete = np.where(together, chances, complete) < np.float32(LEAST_CHANCE)
    if not options.keep_unlabelled:
        # A hint of one box corrects that box. It does not deny a second instance that the run saw.
        answered = hinted & (boxes != 1)
        tests[Reason.SECOND_INSTANCE] = _within(video.second_instance, video.frame_count) & ~answered
        tests[Reason.INCOMPLETE] = boxed & incomplete
        others = set(map(class_key, classes)) - {class_key(footage.label)}
        rivals = (
            it for label, own in video.other_objects.items() if class_key(label) in others for it in own
        )
        tests[Reason.OTHER_CLASS] = _within(rivals, video.frame_count)
    unknown = ~boxed & ~hinted
    if not options.keep_empty:
        tests[Reason.PARTLY_READ] = unknown & (video.status == "partial")
        unproven = incomplete | _missed_shots(boxed, hinted, video.shots) | (not video.complete)
        unproven |= not (boxed.any() or video.camera)  # The model may not know the object in this view.
        tests[Reason.NOTHING_FOUND] = unknown & unproven
    tests[Reason.NEAR_A_BOX] = unknown & _near(boxed, video.shots, options.absence_margin * footage.rate)
    fit, left_out = _passing(tests)
    return Selection(np.flatnonzero(fit & boxed), np.flatnonzero(fit & ~boxed), left_out, chances)


def select_boxes(footage: Footage, tube: Tube, options: ExportOptions) -> tuple[Mask, Counter[Reason]]:
    """Tell which of a tube's boxes are fit to be cut out. What else their frames hold does not matter."""
    stray = ~footage.hinted[tube.frames] & footage.stray(options)
    unsure = tube.scores < np.float32(options.min_score)
    return _passing({Reason.OTHER_KIND: stray, Reason.UNSURE: unsure, Reason.OUTSIDE: ~visible(tube)})


def _passing(tests: Mapping[Reason, Mask]) -> tuple[Mask, Counter[Reason]]:
    """Return what fails no test, and count each of the others under the first that it fails."""
    fit = np.ones_like(tests[Reason.UNSURE])
    left_out: Counter[Reason] = Counter()
    for reason, fails in tests.items():
        left_out[reason] = int((fit & fails).sum())
        fit &= ~fails
    return fit, +left_out


def rank_background(footage: Sequence[Footage], selections: Sequence[Selection]) -> Integers:
    """Order all empty frames so that any number taken from the front is a varied choice.

    Frames that a person marked come first. Then the videos take turns, each from coarse to fine in time.

    Returns:
        (N, 2) a video's index and a frame.
    """
    rows = []
    for index, (one, selection) in enumerate(zip(footage, selections, strict=True)):
        place = np.arange(1, len(selection.empty) + 1)
        frames = selection.empty[np.argsort(-(place & -place), kind="stable")]
        rows.append(np.column_stack([np.full_like(frames, index), frames, place, ~one.pinned[frames]]))
    table = np.concatenate(rows)
    return table[np.lexsort((table[:, 2], table[:, 3])), :2]


def _within(stretches: Iterable[Stretch], length: int) -> Mask:
    inside = np.zeros(length, dtype=bool)
    for start, stop in stretches:
        inside[start:stop] = True
    return inside


def _missed_shots(boxed: Mask, hinted: Mask, shots: Sequence[Stretch]) -> Mask:
    """Mark the shots in which only a hint has a box: there, the run's evidence of absence was wrong."""
    found = boxed & ~hinted
    missed = (s for s in shots or [(0, len(boxed))] if boxed[slice(*s)].any() and not found[slice(*s)].any())
    return _within(missed, len(boxed))


def _near(boxed: Mask, shots: Sequence[Stretch], margin: float) -> Mask:
    """Tell which frames are within `margin` frames of a box in their own shot."""
    near = np.zeros_like(boxed)
    for start, stop in shots or [(0, len(boxed))]:
        shot = boxed[start:stop]
        frames = np.arange(len(shot))
        before = np.maximum.accumulate(np.where(shot, frames, -np.inf))
        after = np.minimum.accumulate(np.where(shot, frames, np.inf)[::-1])[::-1]
        near[start:stop] = shot.any() & (np.minimum(frames - before, after - frames) <= margin)
    return near
