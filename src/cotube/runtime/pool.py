"""Many jobs at once, on local processes, on threads or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from cotube.errors import CotubeError, UsageError
from cotube.runtime.job import TICK, Crash, Failure, Raised, Report, Task, advance, spare_threads
from cotube.runtime.limits import cores, free_memory
from cotube.runtime.processes import Processes
from cotube.runtime.threads import Threads

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["Failure", "Pool", "advance", "default_workers", "open_pool", "spare_threads"]

PATIENCE = 300.0
"""Seconds that a job may go without calling `advance`."""
WORKER_MEMORY = 700_000_000
"""Bytes to allow for each worker."""

Job = TypeVar("Job")
Value = TypeVar("Value")


class Backend(Protocol):
    """Somewhere to run tasks."""

    def slots(self) -> int:
        """Return how many tasks can run at once just now."""

    def threads(self, jobs: int) -> int:
        """Return how many threads each job of a map of this length may use."""

    def submit(self, task: Task, report: Report) -> Future[Any]:
        """Start a task. The future holds its result, a `Failure` or `Raised`."""

    def close(self) -> None:
        """Stop all tasks, at once."""


class Pool:
    """Runs jobs side by side. Get one from `open_pool`."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.workers = backend.slots()

    def map(
        self,
        function: Callable[[Job], Value],
        jobs: Sequence[Job],
        on_advance: Callable[[int], None] | None = None,
    ) -> list[Value | Failure]:
        """Return `function(job)` for each job, in order. Jobs start in order too.

        A job gives a `Failure` if it raises `VideoError`, falls silent, or runs out of memory or
        crashes its worker and does so again when retried alone. Any other exception is raised here, and
        ends the pool's use.

        Args:
            function: A module-level function of one picklable job. It may be called twice for a job.
            on_advance: Called on this thread with the units that jobs have passed to `advance` since
                the last call. Work that a retry repeats is not counted again.
        """
        if not jobs:
            return []
        threads = self._backend.threads(len(jobs))
        outcomes: list[Any] = [None] * len(jobs)
        done, counted = [0] * len(jobs), [0] * len(jobs)

        def report(index: int, units: int) -> None:
            done[index] = max(done[index], units)

        def run(indices: Iterable[int]) -> None:
            waiting = deque(indices)
            running: dict[Future[Any], int] = {}
            while waiting or running:
                slots = self._backend.slots()
                while waiting and len(running) < slots:
                    index = waiting.popleft()
                    task = Task(function, jobs[index], threads)
                    running[self._backend.submit(task, partial(report, index))] = index
                finished, _ = wait(running, TICK, FIRST_COMPLETED)
                for index in running.values():
                    if (units := done[index] - counted[index]) and on_advance:
                        counted[index] += units
                        on_advance(units)
                for future in finished:
                    outcome = outcomes[running.pop(future)] = future.result()
                    if isinstance(outcome, Raised):
                        raise outcome.error

        run(range(len(jobs)))
        for index in [index for index, outcome in enumerate(outcomes) if isinstance(outcome, Crash)]:
            run([index])  # Alone, it has all the memory, and nobody else to blame.
        return outcomes


class _Local:
    """This machine. One thread looks after each running task."""

    def __init__(self, runner: Processes | Threads, workers: int) -> None:
        self._runner = runner
        self._workers = workers
        self._minders = ThreadPoolExecutor(workers)

    def slots(self) -> int:
        return self._workers

    def threads(self, jobs: int) -> int:
        return max(1, cores() // min(jobs, self._workers))

    def submit(self, task: Task, report: Report) -> Future[Any]:
        return self._minders.submit(self._runner.run, task, report)

    def close(self) -> None:
        self._runner.close()
        self._minders.shutdown(wait=False, cancel_futures=True)


def default_workers() -> int:
    """Return one worker for each core that this process may use, as far as the free memory goes."""
    return max(1, min(cores(), free_memory() // WORKER_MEMORY))


@contextmanager
def open_pool(
    workers: int | None,
    scheduler: "str | Client | None",
    *,
    shared: Sequence[Path],
    threads: bool = False,
    patience: float = PATIENCE,
) -> Iterator[Pool]:
    """Yield a pool. Its processes start when jobs need them, and none outlives the block.

    Args:
        workers: The most jobs to run at once. By default, what the machine or the cluster has room for.
        scheduler: A Dask scheduler's address, or a client, which is left open.
        shared: What a cluster's workers must see. A folder held with `locked` must be writable too.
        threads: Without a scheduler, run the jobs on threads of this process, as tests and profilers need.
        patience: Seconds of silence after which a job is given up.
    """
    if workers is not None and workers < 1:
        raise UsageError(f"The number of workers is {workers}. Give 1 or more, or leave it out.")
    backend: Backend
    if scheduler is None:
        backend = _Local(Threads(patience) if threads else Processes(patience), workers or default_workers())
    elif find_spec("distributed") is None:
        raise CotubeError("A scheduler needs Dask, which is missing. Install cotube's `cluster` extra.")
    else:
        from cotube.runtime.cluster import Cluster

        backend = Cluster(scheduler, workers, shared, patience)
    with closing(backend):
        yield Pool(backend)
