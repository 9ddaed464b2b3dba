"""The settings of an export."""

import math
import os
from dataclasses import dataclass

from cotube.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    """Each filter has a value that keeps what it drops."""

    val: float = 0.2
    """The share of each label's videos to validate on."""
    min_score: float = 0.5
    """Boxes that score less are unsure. Lower gives more images, and more wrong boxes."""
    min_change: float = 0.05
    """How far a frame must differ from those kept, as a share of the grey range. 0 keeps every frame."""
    balance: float = 3.0
    """The most images of a recording, as a multiple of the median of the others of its class."""
    background: float = 0.1
    """The most empty images for each image with a box. Infinity keeps them all."""
    absence_margin: float = 1.0
    """Seconds around a box in which a frame with no box may just be a miss."""
    keep_unlabelled: bool = False
    """Keep frames that may show an object with no box, which a detector would learn as background."""
    keep_empty: bool = False
    """Take background without evidence of absence, though a miss teaches a detector to miss."""
    keep_rejected: bool = False
    """Keep the videos that hints reject."""
    keyframe_iou: float = 0.85
    """The least overlap of an interpolated box with the real one. Higher gives more keyframes to edit."""
    masks: bool = False
    """Add each instance's mask to `coco` or `yolo`. It runs the segmenter on every exported box."""
    weights: str | os.PathLike[str] | None = None
    """The folder that `localize` takes, where the segmenter cannot be downloaded."""
    overwrite: bool = False
    """Replace the export of another run."""

    def __post_init__(self) -> None:
        limits = {"val": 0.9, "min_score": 1, "min_change": 1, "keyframe_iou": 1}
        for name, most in (
            limits | dict.fromkeys(("background", "absence_margin", "balance"), math.inf)
        ).items():
            if not 0 <= (value := getattr(self, name)) <= most:
                allowed = "0 or more" if most == math.inf else f"a number from 0 to {most}"
                raise UsageError(f"--{name.replace('_', '-')} is {value}. Give {allowed}.")
