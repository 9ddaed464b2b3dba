"""Atomic writing of one file."""

import errno
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cotube.errors import CotubeError

_TEMPORARY = re.compile(r"\.cotube-[0-9a-f]{16}(\.[^.]+)?")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary sibling of `path`, renamed over it on success and removed on failure.

    The sibling has the same suffix, for writers that choose a format by it.
    """
    temporary = path.with_name(f".cotube-{secrets.token_hex(8)}{path.suffix}")
    with needing_space(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            try:
                temporary.replace(path)
            except PermissionError as error:  # Windows replaces no file that a program has open.
                raise CotubeError(
                    f"Cannot replace {path}: it is open in another program, such as Excel, or is read-only. "
                    "Close it or allow changes to it, and run the same command again."
                ) from error
        finally:
            temporary.unlink(missing_ok=True)


def is_held_open(path: Path) -> bool:
    """Tell whether another program keeps writers from a file, as Excel does on Windows."""
    try:
        path.open("r+b").close()
    except OSError as error:
        return isinstance(error, PermissionError) and os.access(path, os.W_OK)
    return False


def is_temporary(path: Path) -> bool:
    """Tell whether `replacing` named this file. A killed process leaves such files behind."""
    return _TEMPORARY.fullmatch(path.name) is not None


@contextmanager
def needing_space(path: Path) -> Iterator[None]:
    """Turn a full disk, a spent quota or a size limit into an error that names `path` and the remedy."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        fault = "the disk is full. Free some space"
        if error.errno == errno.EFBIG:
            fault = "it exceeds a limit on the size of files. Lift the limit"
        raise CotubeError(f"Cannot write {path}: {fault} and run the same command again.") from error
