"""Jobs on threads of this process, where tests and profilers can see them."""

import queue
import threading
import time
from typing import Any

from threadpoolctl import threadpool_limits

from cotube.runtime.job import TICK, Failure, Report, Task, perform, watch

GRACE = 1.0
"""Seconds that closing waits for jobs to reach their next `advance`."""


class _Stopped(BaseException):
    """Unwinds a job that nobody waits for any more."""


class Threads:
    """Runs each task on a new thread.

    A thread cannot be killed: a job that hangs or is interrupted is abandoned, and ends at its next
    `advance`. A crash takes the whole process.
    """

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._running: set[threading.Thread] = set()
        self._closed = False
        # As in a worker process: more would oversubscribe the cores, and round sums differently.
        self._limits = threadpool_limits(1, "blas")

    def run(self, task: Task, report: Report) -> Any:
        """Return the outcome of a task, once it has ended."""
        messages: queue.SimpleQueue[int | list[Any]] = queue.SimpleQueue()
        abandoned = threading.Event()

        def send(done: int) -> None:
            if self._closed or abandoned.is_set():
                raise _Stopped
            messages.put(done)

        def receive() -> Any:
            return Failure("The run was stopped.") if self._closed else messages.get(timeout=TICK)

        def work() -> None:
            self._running.add(threading.current_thread())
            messages.put([perform(task, send, whole_process=False)])
            self._running.discard(threading.current_thread())

        threading.Thread(target=work, daemon=True).start()
        outcome = watch(receive, report, self._patience)
        abandoned.set()
        return outcome if isinstance(outcome, Failure) else outcome[0]

    def close(self) -> None:
        """Stop the jobs that are still running."""
        self._closed = True
        deadline = time.monotonic() + GRACE
        for thread in list(self._running):
            thread.join(max(0, deadline - time.monotonic()))
        self._limits.restore_original_limits()
