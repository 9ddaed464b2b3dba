"""What is kept of a segment: a stretch of one shot, whose keyframes are looked at together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cotube.arrays import compressed, cropped, fitted_shape, resized
from cotube.boxes import area, from_fractions, mask_box, twice
from cotube.method.cues.change import steadiness
from cotube.method.cues.cosaliency import pass_up
from cotube.method.cues.features import Features, View, packed, unpacked, warp_among
from cotube.method.cues.hierarchy import Level, level_above
from cotube.method.discovery.candidates import Candidates, find_candidates, salience
from cotube.method.discovery.keyframes import Keyframe, Scan
from cotube.runtime.job import advance
from cotube.types import Floats, Image, Integers, Mask, Stretch
from cotube.video.bars import picture_region
from cotube.video.lenses import round_picture, without_rim

SMALLEST_CELL = 4
"""The fewest of a frame's pixels along the side of a patch. More patches would show nothing more."""


@dataclass(frozen=True, eq=False)
class Summary:
    """What other videos get to see of a segment: its R representative keyframes, and its candidates."""

    embeddings: Floats
    """(R, G)"""
    descriptors: Image
    """(R, h, w, D / 2), packed."""
    maps: Floats
    """(R, h, w) the pooled salience of each one's cluster."""
    candidates: Candidates | None
    members: Integers | None
    """(R, h, w) the candidate that each patch belongs to, or -1."""


@dataclass(frozen=True, eq=False)
class Segment:
    """Frame numbers count from its start."""

    length: int
    keyframes: Integers
    """(T,)"""
    region: Floats
    """The part of the frame that the keyframes show: all but the bars."""
    disc: Mask | None
    """The part of that region which a round picture fills."""
    steadiness: float
    """How fixed the camera is, from 0 to 1."""
    jpegs: list[Image]
    packed_descriptors: Image
    packed_cues: dict[str, np.ndarray]
    members: Integers | None
    """(T, h, w), as in the summary."""
    level: Level
    """The first level of the hierarchy."""
    embeddings: Floats
    maps: Floats
    candidates: Candidates | None

    @property
    def summary(self) -> Summary:
        top = self.level.representatives
        members = None if self.members is None else self.members[top]
        return Summary(self.embeddings, self.packed_descriptors[top], self.maps, self.candidates, members)

    @cached_property
    def descriptors(self) -> Floats:
        """(T, h, w, D)"""
        return unpacked(self.packed_descriptors)

    @cached_property
    def cues(self) -> dict[str, Floats]:
        """The raw (T, h, w) cues."""
        return {name: cue.astype(np.float32) for name, cue in self.packed_cues.items()}

    def around(self, index: int) -> Stretch:
        """Return the frames between the keyframe before this one and the keyframe after."""
        edges = [-1, *self.keyframes.tolist(), self.length]
        return edges[index] + 1, edges[index + 2]


@dataclass(frozen=True, eq=False)
class Framing:
    """Where the picture is, within the region that was scanned."""

    part: Floats
    """In fractions."""
    disc: Mask | None

    @classmethod
    def of(cls, scanned: Scan) -> "Framing":
        greys = [keyframe.grey for keyframe in scanned.keyframes]
        if len(scanned.times) > 1 and (disc := round_picture(greys)) is not None:
            return cls(part := mask_box(disc), cls(part, None).applied(disc))
        return cls(np.array(picture_region(greys)), None)

    def applied(self, image: np.ndarray) -> np.ndarray:
        return without_rim(cropped(image, np.rint(self.part * twice(image.shape[1::-1]))), self.disc)


def describe(
    scanned: Scan, framing: Framing, region: Floats, features: Features, patches: int, branching: int
) -> Segment:
    """Give each keyframe descriptors and cues, and summarise them."""
    region = from_fractions(framing.part, region).astype(np.float32)
    patches = min(patches, max(int(area(region)) // min(SMALLEST_CELL, features.cell) ** 2, 16))
    cut = framing.applied
    keyframes = [
        Keyframe(one.number, cut(one.image), cut(one.grey), [*map(cut, one.neighbours)])
        for one in scanned.keyframes
    ]
    views = [_view(keyframe, features, patches) for keyframe in keyframes]
    descriptors = np.stack([view.descriptors for view in views])
    cues = {name: np.stack([view.cues[name] for view in views]) for name in views[0].cues}
    salient = salience(cues)
    embeddings = np.stack([features.embedding(view, own) for view, own in zip(views, salient, strict=True)])
    level = level_above(embeddings, np.arange(len(views)), branching)
    maps = np.stack([*pass_up(level, dict(enumerate(salient)), warp_among(descriptors, features)).values()])
    candidates, members = find_candidates(descriptors, cues) if features.semantic else (None, None)
    greys = [one.grey for one in keyframes] + (keyframes[0].neighbours if len(keyframes) == 1 else [])
    return Segment(
        len(scanned.times),
        np.array([keyframe.number for keyframe in keyframes]),
        region,
        framing.disc,
        steadiness(greys),
        [compressed(view.image) for view in views],
        packed(descriptors),
        {name: cue.astype(np.float16) for name, cue in cues.items()},
        members,
        level,
        embeddings[level.representatives],
        maps,
        candidates,
    )


def _view(keyframe: Keyframe, features: Features, patches: int) -> View:
    advance(0)
    grid = fitted_shape(keyframe.image.shape[1] / keyframe.image.shape[0], patches)
    image = resized(keyframe.image, [side * features.cell for side in grid])
    return features.view(image, keyframe.grey, keyframe.neighbours)
