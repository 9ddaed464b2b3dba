"""Find the videos that show another kind of object than most of their label's."""

import numpy as np

from cotube.arrays import unit
from cotube.types import Floats, Integers, Mask

AGREEING, UNLIKE = 0.3, 0.2
"""The cosines between objects from which they are of one kind, and with that kind below which one is not."""
FEWEST = 3
"""The recordings that must agree."""
MOST_VOTERS = 500


def other_kinds(embeddings: Floats, voters: Integers) -> Mask:
    """Tell which of (N, D) objects are unlike the kind that over half of the `voters` among them agree on."""
    votes = embeddings[voters[:: len(voters) // MOST_VOTERS + 1]]
    alike = votes @ votes.T > AGREEING
    agreeing = alike[alike.sum(axis=1).argmax()]
    if agreeing.sum() < FEWEST or agreeing.mean() <= 0.5:
        return np.zeros(len(embeddings), bool)
    return np.asarray(embeddings @ unit(votes[agreeing].sum(axis=0)) < UNLIKE)
