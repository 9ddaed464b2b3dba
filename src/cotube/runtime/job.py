"""One job: what it can call while it runs, how it ends, and how its silence is noticed."""

import queue
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cotube.errors import VideoError
from cotube.runtime.limits import cores
from cotube.runtime.memory import address_limit, is_out_of_memory, memory_message, memory_remedy

TICK = 0.2
"""Seconds between looks at a running job."""
QUIET = TICK / 4
"""Seconds between a job's reports. Each wakes the process that watches it."""
START_UP = 60.0
"""Extra seconds of silence allowed before a job begins, while its worker starts and imports."""

Report = Callable[[int], None]
"""Takes the units that a job has done so far."""


@dataclass(frozen=True)
class Failure:
    """Stands for the result of a job whose input is unreadable, or that crashed or hung."""

    message: str


@dataclass(frozen=True)
class Crash(Failure):
    """The worker died or ran out of memory. That need not be the job's fault, so the job gets another try."""


@dataclass(frozen=True)
class Raised:
    """Carries an exception to the caller of `map`."""

    error: BaseException


@dataclass(frozen=True)
class Task:
    """A job, with all that a worker needs to run it."""

    function: Callable[[Any], Any]
    job: Any
    threads: int


@dataclass
class _Running:
    report: Report
    threads: int
    done: int = 0
    due: float = 0.0

    def send(self) -> None:
        self.due = time.monotonic() + QUIET
        self.report(self.done)


_this_thread = threading.local()
_this_process: _Running | None = None


def advance(n: int = 1) -> None:
    """Report `n` more units of progress, and show that the job is alive. Does nothing outside a job."""
    if running := getattr(_this_thread, "running", _this_process):
        running.done += int(n)
        if time.monotonic() >= running.due:
            running.send()


def spare_threads() -> int:
    """Return how many threads the calling job may use. Outside a job, that is every core."""
    running = getattr(_this_thread, "running", _this_process)
    return running.threads if running else cores()


def perform(task: Task, report: Report, *, whole_process: bool) -> Any:
    """Run a task and return its result, a `Failure` or `Raised`.

    With `whole_process`, threads that the job starts can call `advance` too.
    """
    global _this_process
    running = _Running(report, task.threads)
    if whole_process:
        _this_process = running
    else:
        _this_thread.running = running
    try:
        running.send()
        try:
            return task.function(task.job)
        finally:
            running.send()
    except BaseException as error:
        return outcome_of(error)


def outcome_of(error: BaseException) -> Failure | Raised:
    """Return what stands for a job that ended with an error."""
    if is_out_of_memory(error):
        return Crash(memory_message())
    return Failure(str(error)) if isinstance(error, VideoError) else Raised(error)


def watch(receive: Callable[[], Any], report: Report, patience: float) -> Any:
    """Pass on a job's counts, and return its first other message, or a `Failure` if it falls silent.

    `receive` raises `queue.Empty` after a tick with no message. Counting ticks, not reading a clock,
    keeps a suspended machine from looking like a hang.
    """
    silence = -START_UP
    while silence < patience:
        try:
            message = receive()
        except queue.Empty:
            silence += TICK
            continue
        if not isinstance(message, int):
            return message
        silence = 0
        report(message)
    remedy = (
        f"It may lack memory. {memory_remedy()}" if address_limit() else "Check its storage, or re-encode it."
    )
    return Failure(f"Reading it made no progress for {patience:g} seconds. {remedy}")
