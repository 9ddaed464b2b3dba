"""Decide which of each shot's candidates is the common object, if any is.

Saliency and motion both vote for a large, lively distractor, so one vote from co-saliency cannot
overrule them. Here the other videos choose among whole candidates, and the choice then gates every cue.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cotube.arrays import sigmoid
from cotube.config import ChoiceConfig
from cotube.method.discovery.candidates import Candidates
from cotube.types import Floats, Integers, Mask

UNRELATED = 0.15
"""The cosine between the descriptors of any two objects."""
SAME_KIND = 0.5
FULL_MATCH = 0.55
"""A closer match counts no more, so one distractor that recurs cannot outvote a kind that all videos show."""
RELATED_VIDEOS = 3
"""Without labels, only so many of the best matches count."""
SUPPORT_AS_EVIDENCE = 0.4
DOUBT = 0.025
"""The evidence by which the odds of being an object change e-fold."""
BENEFIT = 0.05
"""The benefit of the doubt. It is withdrawn from a candidate that others are to learn from, and from one
whose video shows a clearer object in another shot."""
PEER = 0.6
"""The share of the best candidate's prominence that another of its kind has."""
RUNNERS_UP = (3.0, 1.5, 0.75, 0.375)
"""For each round, the lead at which a shot's second candidate has e times less say than its first. It
shrinks, so that a faint common one is heard at first, and two distractors cannot keep each other."""


@dataclass(frozen=True, eq=False)
class Choice:
    """The verdict on one shot's K candidates."""

    best: int | None
    """The object, or None if the shot is empty."""
    chosen: Mask
    """(K,) the candidates that make up the object: the best, others of its kind, and what moves with it."""
    distractors: Mask
    """(K,) clear objects of another kind."""


@dataclass(frozen=True, eq=False)
class Witnesses:
    """Which of S segments are independent of each other. Both are numbered from 0."""

    cameras: Integers
    """(S,) each has one vote. It is a video, with its copies, chapters and others of the same view."""
    scenes: Integers
    """(S,) the segments of one scene do not vouch for each other. A video with cuts has several."""


def choose(
    shots: Sequence[Candidates], witnesses: Witnesses, config: ChoiceConfig, *, labelled: bool
) -> list[Choice]:
    """Choose in each shot the candidate that is both salient and like what the other videos chose.

    Args:
        labelled: Whether all videos are said to share the object. If not, each follows its nearest few.
    """
    shot = np.repeat(np.arange(len(shots)), [len(candidates.mass) for candidates in shots])
    descriptors, mass, prominence = (
        np.concatenate([getattr(candidates, name) for candidates in shots])
        for name in ("descriptors", "mass", "prominence")
    )
    camera, scene = witnesses.cameras[shot], witnesses.scenes[shot]
    has_cuts = np.bincount(witnesses.cameras[np.unique(witnesses.scenes, return_index=True)[1]]) > 1
    cosines = descriptors @ descriptors.T
    likeness = (np.clip(cosines, UNRELATED, FULL_MATCH) - UNRELATED) * (scene[:, None] != scene)

    belief = standing = sigmoid((prominence - config.presence - BENEFIT) / DOUBT * 1.5)
    elsewhere = (camera[:, None] == camera) & (scene[:, None] != scene) & (prominence[:, None] < prominence)
    bar = config.presence + BENEFIT * (elsewhere * standing).max(axis=1, initial=0)
    for doubt in RUNNERS_UP:
        support = _support(likeness * belief, camera, has_cuts, labelled)
        present = (prominence + SUPPORT_AS_EVIDENCE * support - bar) / DOUBT
        value = np.log(mass) + config.commonness * support - np.logaddexp(0, -present)
        top = np.full(len(shots), -np.inf)
        np.maximum.at(top, shot, value)
        belief = standing * np.exp((value - top[shot]) / doubt)
    return [
        _verdict(candidates, value[shot == index], present[shot == index], config.presence)
        for index, candidates in enumerate(shots)
    ]


def _support(matches: Floats, video: Integers, has_other_shots: Mask, labelled: bool) -> Floats:
    """Average each candidate's best match in each video. Its own video's other shots count as one video."""
    best = np.zeros((len(video), len(has_other_shots)), np.float32)
    for index in np.unique(video):
        best[:, index] = matches[:, video == index].max(axis=1)
    voters = len(has_other_shots) - 1 + has_other_shots[video]
    if not labelled:
        best, voters = np.sort(best, axis=1)[:, -RELATED_VIDEOS:], np.minimum(voters, RELATED_VIDEOS)
    return best.sum(axis=1) / np.maximum(voters, 1)


def _verdict(candidates: Candidates, value: Floats, present: Floats, presence: float) -> Choice:
    nothing = np.zeros(len(value), bool)
    if not len(value) or present[best := int(value.argmax())] < 0:
        return Choice(None, nothing, nothing)
    clear = present > 0
    chosen = (
        (candidates.prominence > max(presence, PEER * candidates.prominence[best]))
        & clear
        & (candidates.descriptors @ candidates.descriptors[best] > SAME_KIND)
    )
    chosen[best] = True
    chosen |= candidates.bonds[chosen].any(axis=0)
    return Choice(best, chosen, clear & ~chosen)
