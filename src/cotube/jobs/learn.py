"""For each label: fit the object model to its hints and its seed boxes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from cotube.arrays import compressed
from cotube.config import DetectorConfig
from cotube.jobs.discover import Sampled
from cotube.jobs.outlines import Outline, by_content
from cotube.jobs.records import fetch, store
from cotube.jobs.rereads import FrameAt, Reread, reread
from cotube.jobs.work import Work
from cotube.method.detector.detection import Model
from cotube.method.detector.samples import Sample
from cotube.method.discovery.pooling import Proposed
from cotube.method.discovery.seeds import seeds
from cotube.method.networks import Networks
from cotube.method.teaching import Keyframes, Teacher
from cotube.method.tracking.pictures import picture, to_picture
from cotube.runtime.cache import Cache
from cotube.runtime.job import advance
from cotube.types import Floats, Hint, Result

MOST_HINTED = 64, 16
"""The hinted frames of a label that are learnt from: with boxes, and without."""


@dataclass(frozen=True, eq=False)
class LearnJob:
    cache: Cache
    key: str
    hinted: Sequence[str]
    sampled: Sequence[Sampled]
    hints: Mapping[str, Mapping[int, Hint]]
    """By the video's identity."""
    config: DetectorConfig
    networks: Networks


def learn_label(job: LearnJob) -> None:
    """Store a label's model, or None if nothing was found to learn."""
    frames: dict[str, list[int]] = defaultdict(list)
    proposed: dict[str, list[Proposed]] = defaultdict(list)
    for one in job.sampled:
        frames[one.video] += one.frames
        proposed[one.video] += fetch(job.cache, one.key, list[Proposed])
    videos = []
    for name, own in zip(frames, seeds(list(proposed.values())), strict=True):
        hints = job.hints.get(name, {})
        indices = [index for index, frame in enumerate(frames[name]) if frame in hints]
        taught = any(len(hint.boxes) for hint in hints.values())
        videos.append(Keyframes(own, indices, taught, photo=own.clear and frames[name] == [0]))
    teacher = Teacher(job.networks, job.config)
    store(job.cache, job.key, teacher.teach([fetch(job.cache, key, Sample) for key in job.hinted], videos))
    advance()


def learn(
    outlines: Sequence[Outline],
    sampled: Mapping[str, Sequence[Sampled]],
    hints: Result,
    networks: Networks,
    work: Work,
) -> dict[str, str]:
    """Return the key of the model of each label that has one."""
    by_label: dict[str, dict[Outline, dict[int, Hint]]] = defaultdict(dict)
    for outline in by_content(outlines):
        # Which individual is which does not concern the model.
        if own := {frame: replace(hint, individuals=()) for frame, hint in outline.hints(hints).items()}:
            by_label[outline.source.label][outline] = own
    wanted = {label: _hinted_frames(own, work) for label, own in by_label.items()}
    reread("Reading hints", [pair for own in wanted.values() for pair in own.items()], work)
    jobs, config = {}, work.config.detector
    for label, proposals in sampled.items():
        hinted = [one.key for own in wanted.get(label, {}).values() for one in own if work.cache.has(one.key)]
        inputs = hinted, proposals, {outline.identity: own for outline, own in by_label[label].items()}
        key = work.key("model", inputs, replace(config, spacing=1), networks.version)
        jobs[label] = LearnJob(work.cache, key, *inputs, config, networks)
    work.require(
        work.run("Learning", learn_label, [(job, 1) for job in jobs.values()], networks=networks.both)
    )
    return {label: job.key for label, job in jobs.items() if fetch(work.cache, job.key, Model) is not None}


def _hinted_frames(hints: Mapping[Outline, Mapping[int, Hint]], work: Work) -> dict[Outline, list[Reread]]:
    every = [(outline, frame, hint) for outline, own in hints.items() for frame, hint in own.items()]
    chosen = set()
    for boxed, most in zip((True, False), MOST_HINTED, strict=True):
        rows = [row for row, (_, _, hint) in enumerate(every) if bool(len(hint.boxes)) == boxed]
        chosen.update(rows[:: len(rows) // (most + 1) + 1])
    wanted = defaultdict(list)
    for outline, frame, hint in (every[row] for row in sorted(chosen)):
        place = outline.place_of(frame)
        assert place
        inputs = place.region, frame - place.start, hint
        wanted[outline].append(
            Reread(work.key("hint", place.key, inputs), place, 1, partial(_sample, *inputs))
        )
    return wanted


def _sample(region: Floats, number: int, hint: Hint, frame_at: FrameAt) -> Sample:
    image = picture(frame_at(number), region)
    advance()
    return Sample(compressed(image), to_picture(hint.boxes, region, image), partial=hint.partial)
