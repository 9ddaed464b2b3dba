"""Locate as the paper does: fuse colour models, cut once and propose boxes on each keyframe, then link."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cotube.arrays import decompressed, resized
from cotube.boxes import area, interpolated, iou, to_fractions
from cotube.config import FusionConfig, LinkingConfig
from cotube.method.cues.consensus import otsu
from cotube.method.discovery.evidence import Evidence
from cotube.method.discovery.segments import Segment
from cotube.method.logistic import chances
from cotube.method.paper.appearance import fuse
from cotube.method.paper.confidence import mask_features, track_features
from cotube.method.paper.grabcut import graph_cut, seeds
from cotube.method.paper.linking import Proposals, cheapest_path
from cotube.method.paper.proposals import edge_proposals
from cotube.method.tracking.tracks import Track
from cotube.runtime.job import advance
from cotube.types import Floats, Hint, Image, Mask, Size

COLOUR_NOISE = 4.0
"""The variance of each RGB channel in a patch of one colour."""
SAME_INSTANCE = 0.2
"""The least IoU across the join of two segments, and with a hint."""
SLIVER = 0.05
"""The share of its usual size below which an object at the frame's edge has left."""


@dataclass(frozen=True, eq=False)
class Located:
    """The object on one keyframe."""

    proposals: Proposals
    features: Floats
    """The measures that it is scored by."""


def locate(segment: Segment, evidence: Evidence, config: FusionConfig) -> tuple[list[Located | None], Mask]:
    """Return the object on each keyframe, where its mask is not empty, and the (T, H, W) masks."""
    found: list[Located | None] = []
    masks = []
    for index, jpeg in enumerate(segment.jpegs):
        advance(0)
        image = decompressed(jpeg)
        mean, cues = (
            resized(evidence.mean[index], image.shape),
            {n: x[index] for n, x in evidence.cues.items()},
        )
        mask = (
            mean > otsu(mean) if config.mode == "average" else rough_mask(image, cues, config, evidence.trust)
        )
        masks.append(mask)
        found.append(None)
        if proposals := edge_proposals(image, mask, segment.region):
            found[-1] = Located(
                proposals, mask_features(cues, mask, to_fractions(proposals.boxes[0], segment.region))
            )
    return found, np.array(masks)


def rough_mask(
    image: Image, cues: Mapping[str, Floats], config: FusionConfig, trust: Mapping[str, float]
) -> Mask:
    """Return the (H, W) mask of the fused appearance model."""
    colours = image.astype(np.float32)
    maps = {name: resized(cue, image.shape) for name, cue in cues.items()}
    fusion = fuse(colours, maps, config, COLOUR_NOISE, trust)
    total = sum(fusion.reliabilities[name] for name in cues)
    return graph_cut(image, fusion.log_ratio(colours), seeds(fusion.consensus, total))


def joined(segments: Sequence[Mapping[int, Located]]) -> list[dict[int, Located]]:
    """Join a shot's segments wherever the box goes on across the seam."""
    runs: list[dict[int, Located]] = []
    for own in filter(None, segments):
        end = runs[-1].get(min(own) - 1) if runs else None
        if not end or iou(end.proposals.boxes[0], own[min(own)].proposals.boxes[0]) <= SAME_INSTANCE:
            runs.append({})
        runs[-1] |= own
    return runs


def link(
    found: Mapping[int, Located],
    hints: Mapping[int, Hint],
    label: str,
    frame_size: Size,
    config: LinkingConfig,
) -> Track:
    """Choose a proposal on each keyframe by Eq. 4, and fill the frames between."""
    known, proposals = np.array(list(found)), [one.proposals for one in found.values()]
    for index, frame in enumerate(found):
        overlaps = iou(proposals[index].boxes[0], hints[frame].boxes) if frame in hints else np.empty(0)
        if overlaps.max(initial=0) > SAME_INSTANCE:
            proposals[index] = Proposals(hints[frame].boxes[[overlaps.argmax()]], np.ones(1, np.float32))
    path = [0] * len(known)
    if config.enabled:
        path = cheapest_path(proposals, np.array(frame_size * 2, np.float32), config.smoothness)
    boxes = np.array([options.boxes[choice] for options, choice in zip(proposals, path, strict=True)])
    every = np.arange(known[0], known[-1] + 1)
    filled = interpolated(every, known, boxes).astype(np.float32)
    features = interpolated(every, known, np.array([one.features for one in found.values()]))
    at_edge = (np.abs(filled - [0, 0, *frame_size]) < 2).any(axis=1)
    kept = ~(at_edge & (area(filled) < SLIVER * np.median(area(boxes))))
    scores = chances("paper", track_features(features[kept], filled[kept]))
    return Track(label, every[kept], filled[kept], scores, np.zeros(len(scores), bool))
