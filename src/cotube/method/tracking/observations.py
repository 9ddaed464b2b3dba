"""What a model finds on the frames that it is run on, with the evidence for each box."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from cotube.method.detector.detection import APPEARANCE, Detections
from cotube.types import Floats, Integers

EVIDENCE = ("agreement", "contrast", "salience", "motion", "steadiness", "change inside", "change around")
"""The refiner's agreement is NaN where it was not asked. Motion is in the box's own sizes a frame."""
BANDS = 4


@dataclass(frozen=True, eq=False)
class Observed(Detections):
    """Detections in the frame's own pixels."""

    frames: Integers
    tightening: Floats
    """(K, 4) how far the refiner moved each side, or NaN."""
    colours: Floats
    """(K, 3 * BANDS) in Lab, from top to bottom."""
    paths: Floats
    """(K, S, 2) how far optical flow carries each in 1 to S frames, held from the next frame looked at."""
    evidence: Floats
    """(K, len(EVIDENCE))"""

    @classmethod
    def bare(cls, frame: int, boxes: Floats, scores: Floats, steps: int) -> "Observed":
        """Return boxes of which nothing else is known."""
        shapes = (len(APPEARANCE),), (4,), (3 * BANDS,), (steps, 2), (len(EVIDENCE),)
        appearance, *rest = (
            np.full((len(boxes), *shape), value, np.float32)
            for shape, value in zip(shapes, (0, np.nan, 0, 0, np.nan), strict=True)
        )
        return cls(boxes, scores, appearance, np.full(len(boxes), frame), *rest)

    @staticmethod
    def joined(parts: Sequence["Observed"]) -> "Observed":
        return Observed(*(np.concatenate([getattr(one, f.name) for one in parts]) for f in fields(Observed)))

    def carried(self, steps: int | Integers) -> Floats:
        """Return how far the flow carries each box in so many frames, at least one."""
        return self.paths[np.arange(len(self.paths)), np.clip(steps, 1, self.paths.shape[1]) - 1]

    def measure(self, name: str) -> Floats:
        """Return one column of the evidence, which can be written to."""
        return self.evidence[:, EVIDENCE.index(name)]


@dataclass(frozen=True, eq=False)
class Observations:
    """What one model found in a stretch of frames."""

    frames: Integers
    """Those that were looked at, ascending."""
    found: Observed
    unexplained: Floats
    """On each of those frames, the pixels outside all boxes that differ from the background, or NaN if the
    camera moves."""

    @staticmethod
    def joined(parts: Sequence["Observations"]) -> "Observations":
        frames, unexplained = (
            np.concatenate([getattr(one, n) for one in parts]) for n in ("frames", "unexplained")
        )
        return Observations(frames, Observed.joined([one.found for one in parts]), unexplained)
