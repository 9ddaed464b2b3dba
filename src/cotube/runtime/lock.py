"""One writer at a time for a folder."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from cotube.errors import CotubeError

LOCK = ".cotube-lock"

editing_hints = threading.RLock()
"""Held from reading a folder's hints to writing them back. Other processes are kept out by `locked`."""
_reserved: dict[Path, threading.Lock] = {}


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Hold the folder `out`, creating it if need be. The system frees the lock when its process dies."""
    out.mkdir(parents=True, exist_ok=True)
    if turn := _reserved.get(out.resolve()):
        with turn:
            yield
        return
    try:
        held = FileLock(out / LOCK).acquire(timeout=0)
    except Timeout:
        raise CotubeError(
            f"Another cotube command is writing to {out}. Wait for it to end, or choose another folder."
        ) from None
    with held:
        yield


@contextmanager
def reserved(out: Path) -> Iterator[None]:
    """Hold `out` against other processes. Within this one, the callers of `locked` then take turns."""
    place = out.resolve()
    if place in _reserved:
        raise CotubeError(f"{out} is already open for review in this program. Close that review first.")
    with locked(out):
        _reserved[place] = threading.Lock()
        try:
            yield
        finally:
            del _reserved[place]
