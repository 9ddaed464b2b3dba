"""Box the salient object that the videos share: its instances on a keyframe, each seen again on a crop."""

from functools import partial

import numpy as np

from cotube.arrays import is_flat
from cotube.boxes import bounds, from_fractions, inside, mask_box
from cotube.method.cues.features import Features
from cotube.method.discovery.evidence import Evidence
from cotube.method.discovery.segments import Segment
from cotube.method.segmentation.crops import MARGIN, Finder, LinearModel, box_on_crop
from cotube.method.segmentation.instances import attached, find_instances
from cotube.types import Floats, Image

MOST_INSTANCES = 4
TAKEN_IN = 0.35
"""The share of another instance that a box may not gain on its crop."""
FAINTEST = 0.12
"""The strength, against the strongest on its keyframe, below which a piece may be no instance."""


class CommonObject:
    """The chosen object in one segment."""

    def __init__(self, segment: Segment, evidence: Evidence, features: Features) -> None:
        self._segment, self._evidence, self._features = segment, evidence, features
        mean = evidence.mean * ~evidence.distractors * evidence.chosen.any()
        self.masks = np.stack([attached(*pair) for pair in zip(mean, evidence.chosen, strict=True)])
        """(T, h, w) the mean of the cues, without the pieces that hold none of the chosen object."""
        linear = partial(
            LinearModel.fit(segment.descriptors, self.masks > 0.5).find, strict=bool(evidence.trust)
        )
        self._finder: Finder = evidence.layout.find if evidence.layout else linear

    def instances(self, index: int, image: Image) -> tuple[Floats, Floats]:
        """Return the boxes of a keyframe's instances, the strongest first, and of its faint pieces."""
        descriptors, mask = self._segment.descriptors[index], self.masks[index]
        if self._evidence.layout:
            found = self._evidence.layout.instances(descriptors, self._evidence.mean[index])
        else:
            found = find_instances(mask, descriptors, self._evidence.mean[index])
            found = [one for one in found if (one.mask & self._evidence.chosen[index]).sum() >= 2]
        margin, instances = MARGIN * (1.5 if self._segment.length == 1 else 1), []
        found = [] if is_flat(image) else found[:MOST_INSTANCES]
        clear = sum(one.strength >= FAINTEST * found[0].strength for one in found)
        roughs = from_fractions(np.reshape([mask_box(one.mask) for one in found], (-1, 4)), bounds(image))
        roughs, faint = roughs[:clear], roughs[clear:].astype(np.float32)
        for rough in roughs:
            box = box_on_crop(image, rough, self._finder, self._features, margin)
            # A crop can join what the keyframe has told apart.
            if box is None or (inside(roughs, box) - inside(roughs, rough)).max() > TAKEN_IN:
                box = rough
            instances.append(box)
        return np.array(instances, np.float32).reshape(-1, 4), faint
