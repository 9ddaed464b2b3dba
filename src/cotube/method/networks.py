"""The two networks of the default method."""

from dataclasses import dataclass

from cotube.method.cues.learned import LearnedFeatures
from cotube.networks.backbone import Layers
from cotube.networks.segmenter import Segmenter


@dataclass(frozen=True)
class Networks:
    features: LearnedFeatures
    segmenter: Segmenter

    @property
    def both(self) -> tuple[LearnedFeatures, Segmenter]:
        return self.features, self.segmenter

    @property
    def layers(self) -> Layers:
        return self.features.backbone.layers

    @property
    def version(self) -> tuple[str, str]:
        return self.features.version, self.segmenter.version
