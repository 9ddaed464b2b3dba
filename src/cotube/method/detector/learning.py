"""From boxed frames to a label's model."""

from collections.abc import Sequence
from itertools import chain, islice

import numpy as np

from cotube.boxes import size
from cotube.config import DetectorConfig
from cotube.method.detector.detection import Model, Refiner
from cotube.method.detector.fitting import fit_head, fit_projection, labelled
from cotube.method.detector.samples import Sample, crops
from cotube.method.detector.scales import choose_scales
from cotube.networks.backbone import Layers

PROJECTED = 40
"""The crops whose tokens decide the projection."""


def learn(samples: Sequence[Sample], layers: Layers, refiner: Refiner, config: DetectorConfig) -> Model:
    """Fit a model to samples, of which at least one has a box. The same samples give the same model."""
    rng = np.random.default_rng(0)
    scales = choose_scales(np.concatenate([size(one.boxes) / one.side for one in samples]), config.patches)
    made = list(crops(samples, scales, config.crops, rng))
    described = ((made[at], layers(made[at].image, depth=config.depth)) for at in rng.permutation(len(made)))
    first = list(islice(described, PROJECTED))
    projection = fit_projection(first, rng)
    head = fit_head(labelled(chain(first, described), projection), rng)
    return Model(scales, config.depth, projection, head, refiner)
