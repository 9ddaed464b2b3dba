"""Chances from named features, by weights that a script in benchmarks/ has fitted."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from cotube.arrays import sigmoid
from cotube.types import Floats

FILE = "confidence.json"
CERTAIN = np.float32(0.999)
"""Only a hint scores 1."""


@cache
def fitted() -> dict[str, dict[str, float]]:
    """Return the weights of each estimate, by feature."""
    return dict(json.loads(files(__package__).joinpath(FILE).read_bytes()))


def chances(estimate: str, features: Mapping[str, np.ndarray]) -> Floats:
    """Apply the weights of "box", "frame" or "paper"."""
    weights = fitted()[estimate]
    log_odds = (
        np.sum([weights.get(name, 0) * own for name, own in features.items()], axis=0) + weights["bias"]
    )
    return np.minimum(sigmoid(log_odds), CERTAIN)
