"""The chance that a proposal is one whole object, from what the segmenter and the cues say of it.

`benchmarks/fit_objectness.py` fits the coefficients in objectness.json.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from cotube.arrays import sigmoid
from cotube.method.discovery.proposals import FEATURES, Proposals
from cotube.types import Floats


@dataclass(frozen=True, eq=False)
class Objectness:
    """A logistic regression with one hidden layer."""

    hidden: Floats
    """(len(FEATURES) + 1, H), with the bias last."""
    output: Floats
    """(H + 1,)"""

    def __call__(self, proposals: Proposals) -> Floats:
        units = np.maximum(proposals.features @ self.hidden[:-1] + self.hidden[-1], 0)
        return sigmoid(units @ self.output[:-1] + self.output[-1]) + np.float32(1e-4)


@cache
def fitted() -> Objectness:
    """Return the coefficients that come with cotube."""
    stored = json.loads(files(__package__).joinpath("objectness.json").read_bytes())
    return Objectness(
        *(np.array(x, np.float32) for x in ([stored[n] for n in (*FEATURES, "bias")], stored["output"]))
    )
