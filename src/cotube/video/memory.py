"""Tell a lack of memory from damage, which decoders report with the same errors."""

from pathlib import Path

import numpy as np

from cotube.errors import CotubeError

SPARE_BYTES = 2**27
BYTES_PER_PIXEL = 16
"""Together, more than a decoder asks for at once."""


class OutOfMemoryError(CotubeError, MemoryError):
    """It is no `VideoError`, since the footage is not at fault and no run may store that it is."""


def out_of_memory(path: Path) -> OutOfMemoryError:
    """Return the error to raise."""
    return OutOfMemoryError(
        f"Memory ran out while reading {path}. "
        "Use fewer --workers, close other programs, or raise the limit on memory."
    )


def check_memory(path: Path, pixels: int = 0) -> None:
    """Call this before blaming a file. The trial allocation is never touched, and so costs nothing."""
    try:
        np.empty(SPARE_BYTES + BYTES_PER_PIXEL * pixels, np.uint8)
    except MemoryError:
        raise out_of_memory(path) from None
