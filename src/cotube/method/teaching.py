"""Decide what a label's model is taught with: hints first, and seed boxes where the hints say nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cotube.boxes import inside, iou
from cotube.config import DetectorConfig
from cotube.method.detector.detection import NESTING, Detector, Model, Refiner
from cotube.method.detector.learning import learn
from cotube.method.detector.samples import Sample
from cotube.method.discovery.seeds import Seeds
from cotube.method.networks import Networks
from cotube.method.tracking.refinement import calibrate, linear_refiner, plain_refiner, tightened

SURE, DOUBTFUL = 0.6, 0.2
"""The scores from which a first model's detection teaches the second, and from which it is no background."""
FIRST_ROUND = 0.5
"""The share of the crops that a first model gets."""
USUAL_SAMPLES, MOST_CROPS = 20, 3
"""Up to so many samples share the configured crops. More get more, up to so many times as many."""
CHECKED = 4
"""Boxes on a keyframe that are tightened before they teach the second model."""
FAINTLY_ALIKE = 0.12
"""A partial hint can leave out most instances, of any colour. Seeds miss only a few."""
OTHERS = 0.7
"""The weight of all other frames together against that of the hinted ones."""
WEIGHTS = 0.12, 0.5
"""Bounds on that of each one, against a hinted frame."""


@dataclass(frozen=True, eq=False)
class Keyframes:
    """The sampled frames of one video."""

    seeds: Seeds
    hinted: Collection[int] = ()
    """The indices of those that have a hint."""
    taught: bool = False
    """Whether a box has been drawn anywhere in the video."""
    photo: bool = False

    def unhinted(self, samples: Sequence[Sample]) -> list[Sample]:
        return [one for index, one in enumerate(samples) if index not in self.hinted]


@dataclass(frozen=True, eq=False)
class Teacher:
    networks: Networks
    config: DetectorConfig

    def teach(self, hinted: Sequence[Sample], videos: Sequence[Keyframes]) -> Model | None:
        """Return a label's model, or None if no frame has a box.

        A first model learns from the drawn boxes alone. What it finds on the keyframes then joins them.
        """
        hinted = [replace(one, alike=FAINTLY_ALIKE) for one in hinted]
        if not _have_boxes(hinted):
            return self._from_seeds(hinted, videos)
        refiner = calibrate(hinted, self.networks) if self.config.refined else plain_refiner(0)
        first = self._learn(hinted, refiner, FIRST_ROUND)
        found = [[self._detected(first, one) for one in video.seeds.samples] for video in videos]
        overlaps = [
            iou(seed.boxes[:1, None], own.boxes).max(initial=0)
            for video, samples in zip(videos, found, strict=True)
            for seed, own in zip(video.seeds.samples, samples, strict=True)
            if video.taught
        ]
        agreed = bool(np.mean(overlaps or 0) > 0.5)
        more = [
            one
            for video, own in zip(videos, found, strict=True)
            for one in video.unhinted(_chosen(video, own, agreed))
        ]
        weight = float(np.clip(OTHERS * len(hinted) / max(len(more), 1), *WEIGHTS))
        if any(one.partial for one in hinted):
            more = [replace(one, alike=FAINTLY_ALIKE) for one in more]
        samples = [*hinted, *(replace(one, weight=weight) for one in more)]
        return replace(self._learn(samples, refiner), taught=True)

    def _from_seeds(self, empty: Sequence[Sample], videos: Sequence[Keyframes]) -> Model | None:
        """Learn, and where the seeds may have missed instances, learn again from what that model finds."""
        seeds = [one for video in videos for one in video.unhinted(video.seeds.samples)]
        if not _have_boxes(seeds):
            return None
        # A linear model outlines a salient object best, but only in footage much like its samples.
        salient = np.mean([not one.partial for one in seeds if len(one.boxes)]) >= 0.5
        refiner = plain_refiner(1 if self.config.refined else 0)
        if salient and self.config.refined and not all(video.photo for video in videos):
            refiner = linear_refiner(seeds, self.networks)
        if not salient:
            first = self._learn([*empty, *seeds], refiner, FIRST_ROUND)
            found = [self._detected(first, one) if one.partial else one for one in seeds]
            seeds = found if _have_boxes(found) else seeds
        return self._learn([*empty, *seeds], refiner)

    def _learn(self, samples: Sequence[Sample], refiner: Refiner, share: float = 1) -> Model:
        count = round(share * self.config.crops * np.clip(len(samples) / USUAL_SAMPLES, 1, MOST_CROPS))
        return learn(samples, self.networks.layers, refiner, replace(self.config, crops=count))

    def _detected(self, model: Model, sample: Sample) -> Sample:
        found = Detector(model, self.networks.layers)(image := sample.image)
        boxes = found.boxes.copy()
        for row in np.flatnonzero(found.scores >= SURE)[:CHECKED]:
            boxes[row] = tightened(image, boxes[row], model.refiner, self.networks)[0]
        holds_a_surer = np.tril(inside(boxes, boxes[:, None]) > NESTING, -1).any(axis=1)
        sure = (found.scores >= SURE) & ~holds_a_surer
        return Sample(sample.jpeg, boxes[sure], boxes[~sure & (found.scores >= DOUBTFUL)], partial=True)


def _have_boxes(samples: Sequence[Sample]) -> bool:
    return any(len(one.boxes) for one in samples)


def _chosen(video: Keyframes, found: Sequence[Sample], agreed: bool) -> Sequence[Sample]:
    """Choose between a video's seeds and what the hints' model found in it.

    Args:
        agreed: Whether the seeds of the videos with drawn boxes are on what was drawn.
    """
    seeds = video.seeds
    if video.taught or not seeds.salient:
        return found
    if np.mean([len(one.boxes) > 0 for one in found]) < 0.5:  # Its object may be unlike the drawn one.
        return seeds.samples if agreed or seeds.clear else found
    return [
        seed if agreed and inside(own.boxes[:, None], seed.boxes).max(initial=0) > 0.5 else own
        for seed, own in zip(seeds.samples, found, strict=True)
    ]
