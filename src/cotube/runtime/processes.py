"""Worker processes, each with a pipe of its own, so that losing one disturbs no other job."""

import multiprocessing.resource_tracker
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle
import loky.backend.resource_tracker
from loky.backend.process import LokyProcess

from cotube.runtime.job import TICK, Crash, Failure, Report, Task, watch
from cotube.runtime.memory import address_limit, memory_remedy, require_addresses
from cotube.runtime.worker import Call, serve

ENVIRONMENT = {
    "MKL_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}
WORKER_ADDRESSES = 800_000_000
"""With fewer bytes a worker may not load its libraries, and SciPy's OpenBLAS then keeps trying for ever."""
KILL = getattr(signal, "SIGKILL", signal.SIGTERM)

_spare: list[tuple[Connection, LokyProcess]] = []


class Processes:
    """Runs each task in an idle worker process, and starts one if there is none. Safe across threads."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._lock = threading.Lock()
        self._workers: dict[Connection, LokyProcess] = {}
        self._idle: list[Connection] = []
        self._closed = False

    def run(self, task: Task, report: Report) -> Any:
        """Return the outcome of a task, once it has ended."""
        return unpack(self.run_packed(cloudpickle.dumps(task), report))

    def run_packed(self, task: bytes, report: Report) -> bytes | Failure:
        """As `run`, for a go-between that should not import what the task and its result need."""
        with self._lock:
            if self._closed:
                return Failure("The run was stopped.")
            while self._idle and not self._workers[self._idle[-1]].is_alive():  # No job is to blame.
                self._retire()
            pipe = self._idle.pop() if self._idle else self._start()

        def receive() -> Any:
            while pipe.poll(TICK):
                if not isinstance(message := pipe.recv(), Call):
                    return message
                pipe.send_bytes(message.answer())
            raise queue.Empty

        try:
            pipe.send_bytes(task)
            outcome = watch(receive, report, self._patience)
        except (EOFError, OSError):
            outcome = None
        with self._lock:
            if isinstance(outcome, bytes):
                self._idle.append(pipe)
                return outcome
            process = self._workers.pop(pipe)
            _kill(process)
        pipe.close()
        return outcome or _crash(process.exitcode)

    def close(self) -> None:
        """Kill the workers, busy or not. Jobs write atomically, so nothing is left half done."""
        with self._lock:
            self._closed = True
            for process in self._workers.values():
                _kill(process)
        self.retire_idle()

    def retire_idle(self) -> None:
        """End the workers that have no task."""
        with self._lock:
            while self._idle:
                self._retire()

    def _retire(self) -> None:
        pipe = self._idle.pop()
        _kill(self._workers.pop(pipe))
        pipe.close()

    def _start(self) -> Any:
        ours, process = _spare.pop() if _spare else _launch(())
        self._workers[ours] = process
        return ours


@contextmanager
def head_start(modules: Sequence[str]) -> Iterator[None]:
    """Let one worker import `modules` while the caller does too. The first pool in the block takes it."""
    _spare.append(_launch(modules))
    try:
        yield
    finally:
        while _spare:
            pipe, process = _spare.pop()
            _kill(process)
            pipe.close()


def _launch(modules: Sequence[str]) -> tuple[Any, LokyProcess]:
    require_addresses(WORKER_ADDRESSES)
    ours, theirs = Pipe()
    process = LokyProcess(target=serve, args=(theirs, modules), env=ENVIRONMENT, daemon=True)
    if sys.platform == "win32":
        process.start()
    else:
        # The worker inherits this thread's mask, which keeps Ctrl-C from it while Python starts.
        # Launching a tracker resets the mask, so those go first.
        loky.backend.resource_tracker.ensure_running()
        multiprocessing.resource_tracker.ensure_running()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    theirs.close()
    return ours, process


def unpack(outcome: bytes | Failure) -> Any:
    """Return the outcome that `run_packed` stands for."""
    return pickle.loads(outcome) if isinstance(outcome, bytes) else outcome


def _crash(status: int | None) -> Crash:
    fault = f"The process that worked on it crashed (exit status {status})"
    # Linux kills a process when memory runs out. Under a limit, libraries abort where they get none.
    if status == -KILL or address_limit():
        return Crash(f"{fault}, probably for lack of memory. {memory_remedy()}")
    return Crash(f"{fault}. Re-encode it, or free some memory.")


def _kill(process: LokyProcess) -> None:
    if process.is_alive():
        with suppress(PermissionError, ProcessLookupError):  # It has just died. The first is Windows' answer.
            os.kill(process.pid, KILL)
    process.join(1)
