"""Find the videos that show another kind of object than most of their label's."""

import numpy as np

from cotube.arrays import unit
from cotube.boxes import coverage, to_fractions
from cotube.method.discovery.candidates import salience
from cotube.method.discovery.segments import Segment
from cotube.method.tracking.tracks import Track
from cotube.types import Floats, Integers, Mask

AGREEING, UNLIKE = 0.3, 0.22
"""The cosines between objects from which they are of one kind, and with that kind below which one is not."""
FEWEST = 3
"""The recordings that must agree."""
MOST_VOTERS = 500
SMALLEST = 0.12
"""The side, as a share of the picture's, below which an object has no say in what the kind is."""


def boxed_embedding(segment: Segment, start: int, track: Track) -> Floats:
    """Describe what a track's boxes hold on the keyframes of a segment, which begins at frame `start`."""
    _, rows, indices = np.intersect1d(track.frames, start + segment.keyframes, return_indices=True)
    weights = np.zeros(segment.descriptors.shape[:3], np.float32)
    for box, index in zip(to_fractions(track.boxes[rows], segment.region), indices, strict=True):
        weights[index] = coverage(box[None], weights.shape[1:])
    return np.tensordot(weights * salience(segment.cues) ** 2, segment.descriptors, axes=3)


def other_kinds(embeddings: Floats, voters: Integers) -> Mask:
    """Tell which of (N, D) objects are unlike the kind that over half of the `voters` among them agree on."""
    votes = embeddings[voters[:: len(voters) // MOST_VOTERS + 1]]
    alike = votes @ votes.T > AGREEING
    agreeing = alike[alike.sum(axis=1).argmax()]
    if agreeing.sum() < FEWEST or agreeing.mean() <= 0.5:
        return np.zeros(len(embeddings), bool)
    return np.asarray(embeddings @ unit(votes[agreeing].sum(axis=0)) < UNLIKE)
