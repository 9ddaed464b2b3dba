"""The default cues, from DINOv2's self-supervised patch tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cotube.arrays import affinity, border, unit
from cotube.method.cues.features import View
from cotube.method.cues.motion import motion_saliency
from cotube.networks.backbone import PATCH, Backbone
from cotube.types import Floats, Image

CLEAR_ATTENTION = 0.7
CLEAR_DISTINCTNESS = 0.2
CAMERA_LAYERS = 3
MARKED, UNMARKED = 0.3, 0.15
"""A map's values between these are neither object nor background."""
FULL_MARGIN = 0.5
"""The lead in cosine that a patch of the very same object has."""


@dataclass(frozen=True)
class LearnedFeatures:
    backbone: Backbone
    cell = PATCH
    semantic = True

    @property
    def version(self) -> str:
        return self.backbone.version

    def prepare(self) -> None:
        self.backbone.prepare()

    def view(self, image: Image, grey: Image | None = None, neighbours: Sequence[Image] = ()) -> View:
        tokens, attention = self.backbone(image)
        descriptors, grid = unit(tokens), attention.shape
        affinities = affinity(descriptors)
        cues = {
            "visual": affinities @ (affinities @ np.sqrt(attention).ravel()) / CLEAR_ATTENTION,
            "distinctness": affinities @ distinctness(descriptors).ravel() / CLEAR_DISTINCTNESS,
        }
        if grey is not None and neighbours:
            salience = np.sum([cue / np.ptp(cue).clip(1e-6) for cue in cues.values()], axis=0).reshape(grid)
            cues["motion"] = affinities @ motion_saliency(grey, neighbours, salience, CAMERA_LAYERS).ravel()
        return View(image, descriptors, {name: cue.reshape(grid) for name, cue in cues.items()})

    def embedding(self, view: View, salience: Floats) -> Floats:
        return unit(np.tensordot(salience**2 + 1e-3, view.descriptors))

    def warp(self, source: Floats, values: Floats, target: Floats) -> Floats:
        """Score each target patch by how much better it matches the source's object than its background."""
        cosines = source.reshape(-1, source.shape[2]) @ target.reshape(-1, target.shape[2]).T
        marked, unmarked = values.ravel() > MARKED, values.ravel() < UNMARKED
        margin = cosines[marked].max(axis=0, initial=0) - cosines[unmarked].max(axis=0, initial=0)
        return np.clip(margin / np.float32(FULL_MARGIN), 0, 1).reshape(target.shape[:2])


def distinctness(descriptors: Floats) -> Floats:
    """Return each patch's cosine distance to the quarter of the picture's border that is most like it.

    Attention passes over people, and finds something even in an empty picture. This does neither.
    """
    cosines = descriptors @ descriptors[border(descriptors.shape)].T
    return 1 - np.sort(cosines, axis=2)[..., -max(cosines.shape[2] // 4, 1) :].mean(axis=2)
