"""Let many threads share one device, and fill its batches."""

import atexit
import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any


@dataclass(eq=False)
class Request:
    kind: Hashable
    """Requests of one kind can share a batch."""
    size: int
    content: Any
    answer: Any = None


class Batcher:
    """Threads take turns. Each runs its own requests with all the waiting ones of that kind.

    Nobody waits for a batch to fill, and there is no thread to stop. If a turn is interrupted or
    fails, the other requests of its batch stay in line for their own callers.

    Args:
        run: Returns an answer for each request of a batch.
        capacity: The most that the sizes of a batch of several add up to.
    """

    def __init__(self, run: Callable[[Sequence[Request]], Sequence[Any]], capacity: int) -> None:
        self._run, self._capacity = run, capacity
        self._waiting: list[Request] = []
        self._changed = threading.Condition()
        self._busy = self._halted = False
        atexit.register(self._halt)

    def __call__(self, requests: Sequence[Request]) -> list[Any]:
        """Return the answers, in order."""
        with self._changed:
            self._waiting += requests
        try:
            for request in requests:
                self._await(request)
        finally:
            with self._changed:
                self._waiting = [other for other in self._waiting if other not in requests]
        return [request.answer for request in requests]

    def _await(self, own: Request) -> None:
        with self._changed:
            self._changed.wait_for(lambda: own.answer is not None or not (self._busy or self._halted))
            if own.answer is not None:
                return
            others = [one for one in self._waiting if one is not own and one.answer is None]
            alike = [own, *(one for one in others if one.kind == own.kind)]
            fitting = sum(total <= self._capacity for total in accumulate(one.size for one in alike))
            batch, self._busy = alike[: max(fitting, 1)], True
        try:
            for request, answer in zip(batch, self._run(batch), strict=True):
                request.answer = answer
        finally:
            with self._changed:
                self._busy = False
                self._changed.notify_all()

    def _halt(self) -> None:
        """After Ctrl-C, a daemon thread that is inside torch when Python ends would abort the process."""
        with self._changed:
            self._halted = True
            self._changed.wait_for(lambda: not self._busy, timeout=5)
