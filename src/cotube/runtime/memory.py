"""Know a lack of memory in each library's words, and say so. This must import nothing large."""

import errno
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from cotube.errors import CotubeError

LEAST_ADDRESSES = 500_000_000
"""With fewer bytes, NumPy, SciPy and OpenCV cannot all load, and may crash without a word as they try."""

_OUT_OF_MEMORY = re.compile(r"bad_alloc|bad allocation|Failed to allocate|Insufficient memory")
"""As ONNX Runtime and OpenCV say it."""
_OUT_OF_ADDRESSES = re.compile(
    r"failed to map segment|cannot map zero-fill|Cannot allocate memory|can't start new thread"
    r"|pthread_create failed|Resource temporarily unavailable"
)
"""These have other causes too, unless the address space is limited."""


def address_limit() -> int | None:
    """Return the bytes that `ulimit -v` or `ulimit -d` allows each process, if there is a limit."""
    if sys.platform == "win32":
        return None
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=None)


def is_out_of_memory(error: BaseException | None) -> bool:
    """Tell whether an error, or one that led to it, comes from a lack of memory."""
    if error is None:
        return False
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return True
    if _OUT_OF_MEMORY.search(str(error)) or (address_limit() and _OUT_OF_ADDRESSES.search(str(error))):
        return True
    return is_out_of_memory(error.__cause__ or error.__context__)


def memory_remedy() -> str:
    """Say what to do about it."""
    if limit := address_limit():
        return (
            f"Each process is limited to {limit / 1e6:,.0f} MB. Raise or remove that limit (ulimit -v or -d)."
        )
    return "Free some, raise the job's or the container's limit, or use fewer --workers."


def memory_message() -> str:
    """Name the fault and the remedy."""
    return f"There is not enough memory. {memory_remedy()}"


def require_addresses(least: int) -> None:
    """Stop if a process may not have this many bytes."""
    if (address_limit() or least) < least:
        raise CotubeError(memory_message())


@contextmanager
def naming_memory() -> Iterator[None]:
    """Turn a lack of memory into a `CotubeError`. For a program, before it imports NumPy."""
    require_addresses(LEAST_ADDRESSES)
    if address_limit():
        # OpenBLAS reserves room for a thread on every core, and ends the process if there is none.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        yield
    except Exception as error:
        if isinstance(error, CotubeError) or not is_out_of_memory(error):
            raise
        raise CotubeError(memory_message()) from error
