"""Jobs that read a chunk again, and store one entry for each of some of its segments or frames."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from cotube.jobs.outlines import Outline, Place
from cotube.jobs.records import store
from cotube.jobs.rereading import Reader, Reel
from cotube.jobs.work import Work
from cotube.method.cues.features import Features
from cotube.networks.segmenter import Segmenter
from cotube.runtime.cache import Cache
from cotube.video import Frame

FrameAt = Callable[[int], Frame]
"""Takes ascending numbers, counted from the start of a segment."""


@dataclass(frozen=True, eq=False)
class Reread:
    key: str
    place: Place
    units: int
    """The progress that it reports."""
    make: Callable[[FrameAt], object]
    """Returns the record to store. It must be picklable."""


@dataclass(frozen=True, eq=False)
class RereadJob:
    cache: Cache
    reel: Reel
    rereads: Sequence[Reread]

    @property
    def key(self) -> str:
        return self.rereads[-1].key


def reread_chunk(job: RereadJob) -> None:
    """Store each entry as soon as it is done."""
    with Reader(job.reel) as reader:
        for one in job.rereads:
            store(job.cache, one.key, one.make(lambda number, at=one.place.offset: reader.frame(at + number)))  # type: ignore[misc]


def reread(
    step: str,
    wanted: Iterable[tuple[Outline, Sequence[Reread]]],
    work: Work,
    networks: Sequence[Features | Segmenter] = (),
) -> None:
    """Make the entries that are not cached, each video's in order. A fault is recorded in the outline."""
    jobs, owners = [], {}
    for outline, rereads in wanted:
        due = (one for one in rereads if not work.cache.has(one.key))
        for chunk, group in groupby(due, lambda one: one.place.chunk):
            job = RereadJob(work.cache, outline.reels[chunk], list(group))
            jobs.append((job, sum(one.units for one in job.rereads)))
            owners[job.key] = outline
    for key, error in work.run(step, reread_chunk, jobs, networks=networks).items():
        owners[key].error = error
