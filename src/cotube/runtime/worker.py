"""The inside of a worker process."""

import os
import pickle
import queue
import signal
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import cloudpickle

from cotube.runtime.job import Raised, Report, outcome_of, perform

Value = TypeVar("Value")


@dataclass(frozen=True)
class Call:
    """What a worker asks its parent to run."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    def answer(self) -> bytes:
        """Run it, and return the packed value or `Raised`."""
        try:
            return pickle.dumps(self.function(*self.arguments), pickle.HIGHEST_PROTOCOL)
        except Exception as error:
            return _packed_error(error, "the parent process")


class _Parent:
    """A worker's end of its pipe. The worker ends when the other end closes, however that happens."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._sending, self._asking = threading.Lock(), threading.Lock()
        self.inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: int | bytes | Call) -> None:
        try:
            with self._sending:
                self._pipe.send(message)
        except OSError:
            os._exit(0)

    def ask(self, call: Call) -> Any:
        with self._asking:
            self.send(call)
            return pickle.loads(self.inbox.get())

    def _listen(self) -> None:
        try:
            while True:
                self.inbox.put(self._pipe.recv_bytes())
        finally:
            os._exit(0)


_parent: _Parent | None = None


def in_parent(function: Callable[..., Value], *arguments: Any) -> Value:
    """Call a module-level function in the process that started this worker, or here if this is no worker.

    That is how workers share something of which there is one, such as a GPU. Their calls run side by side,
    each on a thread of its own.
    """
    if _parent is None:
        return function(*arguments)
    answer = _parent.ask(Call(function, arguments))
    if isinstance(answer, Raised):
        raise answer.error
    return answer


def serve(pipe: Connection, modules: Sequence[str]) -> None:
    """Run tasks for as long as the parent lives."""
    global _parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _parent = _Parent(pipe)
    with suppress(Exception):  # The first job that needs the module meets the same error, and reports it.
        for module in modules:
            import_module(module)
    while True:
        _parent.send(_answer(_parent.inbox.get(), _parent.send))


def _answer(task: bytes, report: Report) -> bytes:
    try:
        outcome = perform(pickle.loads(task), report, whole_process=True)
        if not isinstance(outcome, Raised):
            return cloudpickle.dumps(outcome)
    except Exception as unpicklable:
        outcome = outcome_of(unpicklable)
    return (
        _packed_error(outcome.error, "a worker process")
        if isinstance(outcome, Raised)
        else pickle.dumps(outcome)
    )


def _packed_error(error: BaseException, place: str) -> bytes:
    trace = f"In {place}:\n" + "".join(traceback.format_exception(error))
    error.add_note(trace)
    try:
        packed = cloudpickle.dumps(Raised(error))
        pickle.loads(packed)
    except Exception:
        return pickle.dumps(Raised(RuntimeError(trace)))
    return packed
