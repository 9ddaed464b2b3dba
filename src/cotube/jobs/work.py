"""What the phases of one run share, and how they run their jobs."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from cotube.config import Config
from cotube.errors import CotubeError, VideoError
from cotube.jobs.records import MissingEntryError
from cotube.method.cues.features import Features
from cotube.networks.segmenter import Segmenter
from cotube.runtime.cache import Cache, key
from cotube.runtime.memory import is_out_of_memory
from cotube.runtime.pool import Failure, Pool
from cotube.runtime.side_by_side import Progress
from cotube.types import Scope

VERSION = 9
"""Raise this with any change to the code that alters what a job stores."""


class Keyed(Protocol):
    @property
    def key(self) -> str:
        """The cache entry that the job writes last."""


Job = TypeVar("Job", bound=Keyed)


@dataclass(frozen=True)
class Work:
    cache: Cache
    pool: Pool
    config: Config
    features: Features
    progress: Progress
    scope: Scope = field(default_factory=Scope)
    used: set[str] = field(default_factory=set)
    """The entries that belong to this run. All others are dropped at its end."""

    def key(self, *parts: object) -> str:
        """Name an entry of this run by all that it depends on."""
        self.used.add(name := key(VERSION, *parts))
        return name

    def run(
        self,
        step: str,
        function: Callable[[Job], None],
        jobs: Sequence[tuple[Job, int]],
        *,
        networks: Sequence[Features | Segmenter] = (),
    ) -> dict[str, str]:
        """Run the jobs that are not cached, largest first, and return the errors by key.

        Args:
            jobs: Each with the units of progress that it will report.
            networks: Those whose weights the jobs need.
        """
        due = sorted((pair for pair in jobs if not self.cache.has(pair[0].key)), key=lambda pair: -pair[1])
        if not due:
            return {}
        for network in networks:
            network.prepare()
        done, total = 0, max(sum(units for _, units in due), 1)

        def on_advance(units: int) -> None:
            nonlocal done
            done += units
            self.progress(step, min(done, total - 1), total)

        on_advance(0)
        outcomes = self.pool.map(partial(_contained, function), [job for job, _ in due], on_advance)
        self.progress(step, total, total)
        pairs = zip(due, outcomes, strict=True)
        return {job.key: outcome.message for (job, _), outcome in pairs if isinstance(outcome, Failure)}

    @staticmethod
    def require(errors: Mapping[str, str]) -> None:
        """Stop on the failure of a job that reads no video, and so has no input to blame."""
        for message in errors.values():
            raise CotubeError(f"A job that several videos depend on failed. {message}")


def _contained(function: Callable[[Job], None], job: Job) -> None:
    """Run a job, so that a surprise costs its video alone. Faults of the cache or its disk concern all."""
    try:
        function(job)
    except (CotubeError, MissingEntryError, OSError):
        raise
    except Exception as error:
        if is_out_of_memory(error):
            raise
        place = traceback.extract_tb(error.__traceback__)[-1]
        what = " ".join(traceback.format_exception_only(error)[0].split())
        raise VideoError(
            f"Unexpected error at {Path(place.filename).name}:{place.lineno} ({what}). "
            "Re-encoding the video may avoid it. Please report it."
        ) from error
