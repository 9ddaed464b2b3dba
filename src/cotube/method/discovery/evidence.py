"""Gather the cues of a segment's keyframes, as the other videos have shaped them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from uuid import uuid4

import numpy as np
from numpy.typing import ArrayLike

from cotube.arrays import decompressed, resized, smoothed
from cotube.errors import UsageError
from cotube.method.cues.consensus import stretched
from cotube.method.cues.cosaliency import inherited, mixed
from cotube.method.cues.features import Features, warp_among
from cotube.method.discovery.candidates import salience
from cotube.method.discovery.layout import Layout
from cotube.method.discovery.matching import Match
from cotube.method.discovery.segments import Segment
from cotube.types import Floats, Image, Mask

UserCue = Callable[[Image], ArrayLike]
"""Takes an (H, W, 3) RGB keyframe, and returns a map of any size in 0..1."""

CLEAR_COSALIENCY = 0.2
CHOSEN, REJECTED = 0.6, 0.3
"""Shares of a deciding cue's peak."""
LEAST_SHARE = 0.01
CLOSE_UP_SHARE = 0.15
"""How much of the picture must be clearly common, to overrule the verdict that it is empty."""


@dataclass(frozen=True, eq=False)
class Evidence:
    cues: dict[str, Floats]
    """(T, h, w) maps in 0..1."""
    trust: dict[str, float]
    """A cue that is to decide, such as a hint, with a weight above that of all others together."""
    chosen: Mask
    """(T, h, w) the patches that are known to be of the right kind."""
    distractors: Mask
    layout: Layout | None = None
    """What the other photos of the label have taught, if this one shows their object."""

    @cached_property
    def mean(self) -> Floats:
        weights = [self.trust.get(name, 1) for name in self.cues]
        return np.average(list(self.cues.values()), 0, weights).astype(np.float32)


def version_of(user_cues: Mapping[str, UserCue]) -> str | None:
    """Return a part of a cache key. A function cannot be hashed, so its results are never reused."""
    return str(uuid4()) if user_cues else None


def gather(
    segment: Segment,
    match: Match,
    features: Features,
    user_cues: Mapping[str, UserCue],
    hint: Floats | None = None,
) -> Evidence:
    """Scale each cue to the chosen object, and blank the distractors.

    Args:
        hint: (T, h, w) how well each patch matches what a user has boxed. It outweighs all other cues.
    """
    shape = next(iter(segment.cues.values())).shape
    chosen, distractors = np.ones(shape, bool), np.zeros(shape, bool)
    if match.choice and segment.members is not None:
        chosen, distractors = (
            np.isin(segment.members, own.nonzero()) for own in (match.choice.chosen, match.choice.distractors)
        )
    raw = Evidence(segment.cues, {}, chosen, distractors)
    # Once candidates have been chosen by the other videos, it adds nothing to a video that shows one.
    if match.cosaliency is not None and not (match.choice and segment.length > 1 and chosen.any()):
        above = dict(zip(segment.level.representatives.tolist(), match.cosaliency, strict=True))
        shared = inherited(segment.level, above, warp_among(segment.descriptors, features))
        raw = _with_cosaliency(raw, np.stack([*shared.values()]), segment, match)
    if taken := user_cues.keys() & {*raw.cues, "motion", "co-saliency", "hint"}:
        raise UsageError(f"There is a cue named {min(taken)!r} already. Give yours another name.")
    given = {name: _user_cue(name, cue, segment) for name, cue in user_cues.items()}
    if hint is not None:
        hint = hint / CLEAR_COSALIENCY
        raw = Evidence(raw.cues | {"hint": hint}, {"hint": len(raw.cues) + len(given) + 1.0}, *_gates(hint))
    cues = {name: stretched(cue, raw.chosen) * ~raw.distractors for name, cue in raw.cues.items()}
    return replace(raw, cues=cues | given)


def _with_cosaliency(raw: Evidence, shared: Floats, segment: Segment, match: Match) -> Evidence:
    """Add the co-saliency cue, and let the other videos decide where they know best."""
    single, deciding = segment.length == 1, {"co-saliency": len(raw.cues) + 1.0}
    # One picture has no motion to say what belongs together, and a close-up does not stand out.
    if match.choice and (single or not raw.chosen.any()):
        common = np.stack(list(map(smoothed, shared, segment.descriptors))) / CLEAR_COSALIENCY
        clear = np.mean(common > 1, axis=(1, 2)).max() > (LEAST_SHARE if single else CLOSE_UP_SHARE)
        whole = match.layout.whole(segment.descriptors[0])[None] if match.layout else 0 * common
        if whole.any() and (clear or raw.chosen.any()):
            cues = raw.cues | {"co-saliency": whole}
            return Evidence(cues, deciding, whole > 0.5, np.zeros_like(raw.distractors), match.layout)
        if clear:
            return Evidence(raw.cues | {"co-saliency": common}, deciding, *_gates(common))
    cue = mixed(shared, salience(segment.cues) * raw.chosen, match.levels) / CLEAR_COSALIENCY
    return replace(raw, cues=raw.cues | {"co-saliency": cue})


def _gates(evidence: Floats) -> tuple[Mask, Mask]:
    """Return where a cue that is to decide says object, and where it says anything else."""
    peak = max(float(np.quantile(evidence, 1 - LEAST_SHARE)), float(evidence.max()) / 2, 1)
    return evidence > CHOSEN * peak, evidence < REJECTED * peak


def _user_cue(name: str, cue: UserCue, segment: Segment) -> Floats:
    maps = [np.asarray(cue(decompressed(jpeg)), np.float32) for jpeg in segment.jpegs]
    if not all(one.ndim == 2 and one.size and 0 <= one.min() <= one.max() <= 1 for one in maps):
        raise UsageError(f"The cue {name!r} must return an (H, W) array of values from 0 to 1.")
    return np.stack([resized(one, segment.descriptors.shape[1:3]) for one in maps])
