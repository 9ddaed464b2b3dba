"""For each video: run its models on each segment."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cotube.jobs.outlines import Outline, Place
from cotube.jobs.records import fetch
from cotube.jobs.rereads import FrameAt, Reread, reread
from cotube.jobs.work import Work
from cotube.method.detector.detection import Model
from cotube.method.networks import Networks
from cotube.method.tracking.observer import Observer
from cotube.method.tracking.sampling import Sampler, spacing_for
from cotube.method.tracking.selection import Search
from cotube.networks.segmenter import VIDEO_SIDE
from cotube.runtime.cache import Cache
from cotube.runtime.job import advance
from cotube.types import Mask

FLOW_CELL, FLOW_PIXELS = 7, (320 * 180, 640 * 360)
"""The grey pictures that boxes are followed on: their pixels along a patch, and bounds on their size."""

Detected = list[Search]
"""What each model found in one segment."""


def detect(
    outlines: Sequence[Outline], models: Mapping[Outline, Mapping[str, str]], networks: Networks, work: Work
) -> dict[str, str]:
    """Return the key of each segment's detections, if they could be made. Hints have no part in them.

    Args:
        models: The keys of the models that each video is searched with, by label.
    """
    wanted, config = [], work.config.detector
    filming = replace(networks, segmenter=replace(networks.segmenter, side=VIDEO_SIDE))
    for outline in (outline for outline in outlines if outline.places):
        rereads, spacing = [], spacing_for(config.spacing, outline.rate)
        own = networks if outline.is_photo else filming
        for place in outline.places:
            inputs = place, models[outline], spacing, config.refined
            make = partial(_detect, work.cache, *inputs, outline.changed[place.start : place.stop], own)
            rereads.append(
                Reread(work.key("detect", inputs, own.version), place, place.stop - place.start, make)
            )
        wanted.append((outline, rereads))
    reread("Detecting", wanted, work, (*networks.both, filming.segmenter))
    return {one.place.key: one.key for _, rereads in wanted for one in rereads if work.cache.has(one.key)}


def _detect(
    cache: Cache,
    place: Place,
    models: Mapping[str, str],
    spacing: int,
    refined: int,
    changed: Mask,
    networks: Networks,
    frame_at: FrameAt,
) -> Detected:
    loaded = {label: fetch(cache, key, Model) for label, key in models.items()}
    if not loaded:
        advance(len(changed))
        return []
    observers = {
        label: Observer(model, networks, place.region, refined, spacing) for label, model in loaded.items()
    }
    pixels = int(np.clip(FLOW_CELL**2 * max(model.scales[0] for model in loaded.values()), *FLOW_PIXELS))
    seen = Sampler(observers, place.region, spacing, pixels).run(place.start, changed, frame_at)
    return [Search(label, seen[label], model.taught) for label, model in loaded.items()]
