"""`load_model`: what a run learnt, as a function of one picture."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps

from cotube import intake
from cotube.boxes import size, suppressed
from cotube.config import DetectorConfig
from cotube.errors import UsageError
from cotube.formats.model import read_models
from cotube.intake import Location
from cotube.method.cues.learned import LearnedFeatures
from cotube.method.detector.detection import Detector, Model
from cotube.method.networks import Networks
from cotube.method.tracking.refinement import tightened
from cotube.method.tracking.selection import DUPLICATE
from cotube.networks.backbone import Backbone
from cotube.networks.device import torch_device
from cotube.networks.segmenter import Segmenter
from cotube.networks.weights import MODELS
from cotube.notebook.frame_boxes import FrameBoxes
from cotube.types import Image


class Predictor:
    """Finds a run's objects in any picture. It keeps nothing from one call to the next."""

    def __init__(self, models: Mapping[str, Model], networks: Networks) -> None:
        self.labels = tuple(sorted(models))
        self._models, self._networks = [models[label] for label in self.labels], networks

    def __repr__(self) -> str:
        return f"<Predictor of {list(self.labels)}>"

    def __call__(
        self, image: Image | PIL.Image.Image, *, min_score: float = 0.5, refined: int = DetectorConfig.refined
    ) -> FrameBoxes:
        """Return the boxes of all labels, the best first, in the picture's pixels.

        Args:
            image: (H, W, 3) RGB or (H, W) grey `uint8`, or a Pillow image, which is turned upright.
            min_score: Lower finds fainter objects, and more false ones. The score is the detector's own.
            refined: How many of the boxes are tightened, the largest first. Fewer take less time.
        """
        pixels = _rgb(image)
        found = [Detector(model, self._networks.layers)(pixels) for model in self._models]
        boxes, scores = (
            np.concatenate([one.boxes for one in found]),
            np.concatenate([one.scores for one in found]),
        )
        classes = np.repeat(np.arange(len(found), dtype=np.int64), [len(one.scores) for one in found])
        kept = suppressed(boxes, scores, DUPLICATE, np.inf)
        kept = kept[scores[kept] >= min_score]
        for row in kept[np.argsort(-size(boxes[kept]), kind="stable")][: max(refined, 0)]:
            boxes[row], _ = tightened(pixels, boxes[row], self._models[classes[row]].refiner, self._networks)
        return FrameBoxes(
            boxes[kept], scores[kept], tuple(self.labels[at] for at in classes[kept]), classes[kept]
        )


def load_model(
    path: Location, *, label: str | None = None, device: str = "auto", weights: Location | None = None
) -> Predictor:
    """Read what a run learnt. `device` and `weights` are as in `localize`.

    Args:
        path: The run's folder, or its model.safetensors.
        label: The one label to look for. By default, all of them.
    """
    saved, folder = read_models(Path(path)), intake.weights_folder(weights)
    if label is not None and label not in saved.models:
        raise UsageError(f"{path} has no model for {label!r}. Choose one of {sorted(saved.models)}.")
    backbone = Backbone(MODELS[saved.features], folder, torch_device(device))
    networks = Networks(LearnedFeatures(backbone), Segmenter(folder, device=backbone.device))
    for network in networks.both:
        network.prepare()
    return Predictor(saved.models if label is None else {label: saved.models[label]}, networks)


def _rgb(image: Image | PIL.Image.Image) -> Image:
    # Pillow would clip deeper pixels to white, so those go on as they are, and are refused below.
    if isinstance(image, PIL.Image.Image) and image.mode[0] not in "IF":
        image = PIL.ImageOps.exif_transpose(image).convert("RGB")
    pixels = np.asarray(image)
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)) or not pixels.size:
        given = f"{pixels.dtype} of shape {pixels.shape}" if pixels.ndim else type(image).__name__
        raise UsageError(
            f"The model takes one picture, and got {given}. "
            "Pass RGB uint8 of shape (height, width, 3), or an 8-bit Pillow image."
        )
    return np.ascontiguousarray(pixels) if pixels.ndim == 3 else np.dstack([pixels] * 3)
