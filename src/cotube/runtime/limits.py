"""The cores and memory that this process may use, within its Linux control groups."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil
from loky import cpu_count

MEMBERSHIP = Path("/proc/self/cgroup")
GROUPS = Path("/sys/fs/cgroup")
MEMORY_FILES = ("memory.max", "memory.high", "memory.limit_in_bytes")
QUOTA_FILES = (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us"))
"""Each set holds a quota and its period. A quota of "max" or -1 is no limit."""


def cores() -> int:
    """Return how many cores may be kept busy."""
    count: int = cpu_count()
    for group in _groups("cpu"):
        for names in QUOTA_FILES:
            with suppress(OSError, ValueError):
                quota, period = (int(word) for name in names for word in (group / name).read_bytes().split())
                if quota > 0:
                    count = min(count, math.ceil(quota / period))
    return count


def free_memory() -> int:
    """Return the bytes that may be used. The system's own figure is that of the whole host."""
    memory: int = psutil.virtual_memory().available
    for group in _groups("memory"):
        for name in MEMORY_FILES:
            with suppress(OSError, ValueError):
                memory = min(memory, int((group / name).read_bytes()))
    return memory


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's group and of all above it, in both versions of cgroups.

    Slurm and systemd set their limits part of the way up. A container sees its own group at the top.
    """
    with suppress(OSError):
        for line in os.fsdecode(MEMBERSHIP.read_bytes()).splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                top, own = GROUPS / controller if controllers else GROUPS, PurePosixPath(path.lstrip("/"))
                yield from (top / group for group in (own, *own.parents))
