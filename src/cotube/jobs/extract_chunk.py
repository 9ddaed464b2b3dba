"""Phase one, for each chunk of a video: shots, keyframes, descriptors, cues and candidates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from cotube.boxes import clipped, extent, from_fractions
from cotube.config import KeyframeConfig
from cotube.errors import DamagedVideoError, VideoError
from cotube.jobs.records import store
from cotube.method.cues.features import Features
from cotube.method.discovery.keyframes import scan
from cotube.method.discovery.segments import Framing, describe
from cotube.runtime.cache import Cache, key
from cotube.runtime.job import advance, spare_threads
from cotube.types import ASSUMED_RATE, Floats, Image, Integers, Mask, Scope, Size, Source
from cotube.video import Chunk, Frame, read

SAMPLE_SECONDS = 10.0
"""Of each video, in a trial. A long video has a segment end there, so that the trial's serves again."""
SHORTEST_SEGMENT = 120
"""It does not, if that would leave fewer frames on either side."""
PATH = "\N{OBJECT REPLACEMENT CHARACTER}"
"""Stands for the source's path in a stored message, since a renamed file keeps its entries."""


@dataclass(frozen=True, eq=False)
class SegmentOutline:
    key: str
    offset: int
    """Frames of the chunk before it."""
    region: Floats
    """The part of the frame that holds the picture."""
    changed: Mask
    """For each of its frames."""
    first: Image
    """The thumbnail of its first frame."""
    last: Image
    pace: int
    """The thumbnail's pixels that change in one frame, at its end."""


@dataclass(frozen=True, eq=False)
class ChunkOutline:
    damage: str
    size: Integers
    segments: list[SegmentOutline]
    times: np.ndarray
    """Of each frame, as are the fields below."""
    lost: Mask
    packets: Integers


@dataclass(frozen=True)
class Description:
    """How keyframes are described."""

    features: Features
    config: KeyframeConfig
    branching: int
    most: int
    """Of one segment."""


@dataclass(frozen=True)
class ExtractJob:
    cache: Cache
    key: str
    stem: str
    """What its segments' keys depend on, besides their frames."""
    source: Source
    chunk: Chunk
    scope: Scope
    description: Description | None
    """None where a saved model needs only the shots."""


def extract_chunk(job: ExtractJob) -> None:
    """Store each segment of a chunk as soon as it is done, and at the end the chunk's outline."""
    damage, size, segments = "", (0, 0), []
    times: list[float] = []
    lost, packets = [], []

    def frames() -> Iterator[Frame]:
        nonlocal damage, size
        try:
            for frame in read(job.source, job.chunk, threads=spare_threads()):
                size = frame.size
                times.append(np.nan if frame.time is None else frame.time)
                lost.append(frame.lost)
                packets.append(frame.packet)
                advance(0)
                yield frame
        except DamagedVideoError as error:
            damage = str(error).replace(str(job.source.path), PATH)

    late = 0

    def stretch(_: Frame) -> int | None:
        """Number the runs of frames that are scanned together. Those outside the scope have None."""
        nonlocal late
        number, elapsed = len(times) - 1, times[-1] - times[0]
        seconds = job.chunk.seconds + (number / ASSUMED_RATE if np.isnan(elapsed) else elapsed) + 1e-6
        late += seconds >= SAMPLE_SECONDS
        if late == 1 and min(number, job.chunk.estimate - number) < SHORTEST_SEGMENT:
            late = -(2**40)
        return int(late > 0) if job.scope.start <= seconds < job.scope.end else None

    for number, group in groupby(frames(), stretch):
        if number is not None:
            segments += _segments(job, group, len(times) - 1, _region(job, size))
    store(
        job.cache,
        job.key,
        ChunkOutline(damage, np.array(size), segments, *map(np.array, (times, lost, packets))),
    )


def _region(job: ExtractJob, size: Size) -> Floats:
    whole = np.array([0, 0, *size], np.float32)
    region = clipped(np.array(job.scope.region or whole, np.float32), whole)
    if (extent(region) < 1).any():
        raise VideoError(
            f"--region lies outside its {size[0]} x {size[1]} pixels. Give X1,Y1,X2,Y2 in those."
        )
    return region


def _segments(job: ExtractJob, frames: Iterator[Frame], offset: int, region: Floats) -> list[SegmentOutline]:
    how, segments = job.description, []
    config = how.config if how else KeyframeConfig()
    for scanned in scan(frames, config.spacing, config.patches * how.features.cell**2 if how else 16, region):
        name, framing = key(job.stem, offset, len(scanned.times)), Framing.of(scanned)
        if how and not job.cache.has(name):
            kept = np.unique(np.linspace(0, len(scanned.keyframes) - 1, how.most).round().astype(int))
            few = replace(scanned, keyframes=[scanned.keyframes[index] for index in kept])
            store(
                job.cache, name, describe(few, framing, region, how.features, config.patches, how.branching)
            )
        advance(len(scanned.times))
        shown, pace = (
            from_fractions(framing.part, region).astype(np.float32),
            max([*scanned.steps][-2:], default=0),
        )
        segments.append(
            SegmentOutline(name, offset, shown, np.array(scanned.changed), scanned.first, scanned.last, pace)
        )
        offset += len(scanned.times)
    return segments
