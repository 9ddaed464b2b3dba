"""Propose objects on one keyframe: the segmenter's masks wherever a cue points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import scipy

from cotube.arrays import cropped, resized, unit
from cotube.boxes import area, bounds, centre, from_fractions, iou, mask_box, size, suppressed
from cotube.method.segmentation.prompts import Answers, segment_box
from cotube.networks.backbone import PATCH, Layers
from cotube.networks.segmenter import Segmenter
from cotube.runtime.job import advance
from cotube.types import Floats, Image, Mask

CUES = ("common", "salience", "motion", "change", "aligned change")
"""Maps from 0 to 1. The first is the mean of all cues for the object that the videos have in common."""
BLOBS = {"salience": (0.75, 2), "change": (0.5, 10), "aligned change": (0.5, 3)}
"""The level above which a cue points at a place, and the most places."""
POINTS = 3
"""The most that are tried in one blob, which may be several objects."""
GRID = 8
"""The side, in patches, at which a crop is described."""
SAME_BOX = 0.88
RIM = 0.02
"""The share of a crop within which a box touches its side."""
FEATURES = (
    "quality",
    "votes",
    "consensus",
    "unsegmented",
    "fill",
    "cut off",
    "at the edge",
    "contrast",
    "steadiness",
    *(f"{cue} {part}" for cue in CUES for part in ("inside", "around")),
    *(f"{cue} overlap" for cue in BLOBS),
)


@dataclass(frozen=True, eq=False)
class Proposals:
    boxes: Floats
    """(K, 4). Those of one blob begin with the segmenter's consensus, and then the blob's own box."""
    features: Floats
    """(K, F) in the order of `FEATURES`."""
    embeddings: np.ndarray
    """(K, D), each of length 1."""

    def __getitem__(self, feature: str) -> Floats:
        return self.features[:, FEATURES.index(feature)]


@dataclass(frozen=True, eq=False)
class Blob:
    """A place that a cue points at."""

    box: Floats
    points: Sequence[Floats] = ()
    """(2,) places deep inside it."""


def blobs(cue: Floats, image: Image, level: float, most: int) -> list[Blob]:
    """Return the strongest connected pieces of a map of a picture, in the picture's pixels."""
    cue = np.asarray(cv2.GaussianBlur(cue, (0, 0), max(cue.shape) / 400))
    labels, count = scipy.ndimage.label(cue > level, np.ones((3, 3)))
    strength = np.bincount(labels.ravel(), cue.ravel() ** 4, count + 1)[1:]
    found = []
    for label in np.argsort(-strength, kind="stable")[:most] + 1:
        mask = labels == label
        box = from_fractions(mask_box(mask), bounds(image))
        points = [(point + 0.5) / mask.shape[::-1] * bounds(image)[2:] for point in _deepest(mask)]
        found.append(Blob(box.astype(np.float32), points=points))
    return found


def _deepest(mask: Mask) -> list[Floats]:
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    depth = scipy.ndimage.distance_transform_edt(np.pad(mask[y : y + height, x : x + width], 1))
    points: list[Floats] = []
    least = depth.max() / 2
    while len(points) < POINTS and depth.max() > least:
        row, column = np.unravel_index(depth.argmax(), depth.shape)
        points.append(np.array([x + column - 1, y + row - 1], np.float32))
        cv2.circle(depth, (int(column), int(row)), int(2.5 * depth.max()), (0,), -1)
    return points


def propose(
    image: Image,
    cues: Mapping[str, Floats],
    pointed: Mapping[str, Sequence[Blob]],
    steadiness: float,
    layers: Layers,
    segmenter: Segmenter,
) -> Proposals | None:
    """Segment each blob, and describe the distinct masks.

    Args:
        cues: Each of `CUES`, at any size.
        pointed: The blobs of the first cue, and of each in `BLOBS`.
    """
    every = [blob for own in pointed.values() for blob in own]
    if not every:
        return None
    maps = np.dstack([resized(cues[name], image.shape) for name in CUES])
    places = np.array([blob.box for blob in every])
    parts: list[tuple[Floats, Floats, dict[str, np.ndarray]]] = []
    for index in suppressed(places, np.zeros(len(places)), 0.7, np.inf):
        advance(0)
        box, points = every[index].box, every[index].points or [centre(every[index].box)]
        parts.append(
            _described(found := segment_box(image, box, segmenter, points), box, image, maps, layers)
        )
        cut_off = _at_rim(found.boxes, found.region, image) * found.quality
        if cut_off.max() > found.agreement(box).max():  # The blob may be a part of something larger.
            box = found.boxes[cut_off.argmax()]
            parts.append(_described(segment_box(image, box, segmenter, points), box, image, maps, layers))
    boxes, embeddings = (np.concatenate([part[side] for part in parts]) for side in (0, 1))
    columns = {name: np.concatenate([part[2][name] for part in parts]) for name in parts[0][2]}
    columns["steadiness"] = np.full(len(boxes), steadiness)
    for name in BLOBS:
        others = np.array([blob.box for blob in pointed[name]]).reshape(-1, 4)
        columns[f"{name} overlap"] = iou(boxes[:, None], others).max(axis=1, initial=0)
    features = np.column_stack([columns[name] for name in FEATURES]).astype(np.float32)
    return Proposals(boxes, features, embeddings.astype(np.float16))


def _described(
    found: Answers, asked: Floats, image: Image, maps: Floats, layers: Layers
) -> tuple[Floats, Floats, dict[str, np.ndarray]]:
    """Return the boxes, embeddings and features of the answers' consensus, the asked box and the answers."""
    rows = suppressed(found.boxes, found.quality, SAME_BOX, np.inf)
    rows = np.append([found.agreement(asked).argmax()] * 2, rows[area(found.boxes[rows]) >= 4])
    boxes, masks = found.boxes[rows], found.masks[rows]
    boxes[:2] = found.consensus(asked), asked
    side = masks.shape[1]
    rings = np.stack([cv2.dilate(mask.astype(np.uint8), np.ones((side // 7,) * 2)) > mask for mask in masks])
    seen = np.dstack([cropped(maps[..., at], found.region, (side, side)) for at in range(len(CUES))])
    tokens = layers(cropped(image, found.region, (GRID * PATCH,) * 2))[..., -1, :]
    columns: dict[str, np.ndarray] = {}
    looks = []
    for part, areas in ("inside", masks.astype(np.float32)), ("around", rings.astype(np.float32)):
        means = np.tensordot(areas, seen) / (areas.sum(axis=(1, 2))[:, None] + 1)
        columns |= {f"{cue} {part}": own for cue, own in zip(CUES, means.T, strict=True)}
        looks.append(unit(np.tensordot(np.stack([resized(one, (GRID, GRID)) for one in areas]) ** 2, tokens)))
    return (
        boxes,
        looks[0],
        columns
        | {
            "quality": found.quality[rows],
            "votes": (iou(boxes[:, None], found.boxes) ** 2 * found.quality).mean(axis=1),
            "consensus": np.arange(len(rows)) == 0,
            "unsegmented": np.arange(len(rows)) == 1,
            "fill": np.minimum(masks.mean(axis=(1, 2)) * area(found.region) / (area(boxes) + 1), 1),
            "cut off": _at_rim(boxes, found.region, image),
            "at the edge": (np.abs(boxes - bounds(image)) < RIM * size(found.region)).mean(axis=1),
            "contrast": 1 - (looks[0] * looks[1]).sum(axis=1),
        },
    )


def _at_rim(boxes: Floats, region: Floats, image: Image) -> Mask:
    """Tell which boxes touch a side of their crop at which the picture goes on."""
    touches = (np.abs(boxes - region) < RIM * size(region)) & (region != bounds(image))
    return np.any(touches, axis=1) & (area(boxes) > 0)
