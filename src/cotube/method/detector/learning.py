"""From boxed frames to a label's model."""

from collections.abc import Sequence
from itertools import chain, islice

import numpy as np

from cotube.boxes import size
from cotube.method.detector.detection import Model, Refiner
from cotube.method.detector.fitting import fit_head, fit_projection, labelled
from cotube.method.detector.samples import Sample, crops
from cotube.method.detector.scales import choose_scales
from cotube.networks.backbone import Layers

PROJECTED = 40
"""The crops whose tokens decide the projection."""


def learn(samples: Sequence[Sample], layers: Layers, refiner: Refiner, count: int, patches: int) -> Model:
    """Fit a model to samples, of which at least one has a box. The same samples give the same model.

    Args:
        count: About how many crops to learn from.
        patches: The most on a frame.
    """
    rng = np.random.default_rng(0)
    scales = choose_scales(np.concatenate([size(one.boxes) / one.side for one in samples]), patches)
    made = list(crops(samples, scales, count, rng))
    described = ((made[at], layers(made[at].image)) for at in rng.permutation(len(made)))
    first = list(islice(described, PROJECTED))
    projection = fit_projection(first, rng)
    return Model(scales, projection, fit_head(labelled(chain(first, described), projection), rng), refiner)
