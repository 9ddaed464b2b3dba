"""Time a command, find the most memory that it and its descendants held at once, and name the machine."""

import os
import platform
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil
from loky import cpu_count

INTERVAL = 0.25
"""Seconds between samples of the memory. A shorter peak can be missed, but a sample costs the job time."""


def hardware() -> str:
    """Describe this machine. Instructions for int8 products decide much of the speed, so they are named."""
    processor = platform.processor()
    with suppress(OSError):  # Only Linux has the file.
        text = Path("/proc/cpuinfo").read_text()
        names = re.findall(r"model name\s*: (.*)", text)[:1]
        found = sorted(set(re.findall(r"\b(?:\w+_vnni|amx_int8|asimddp)\b", text)))
        processor = ", ".join([*names, *(found or ["no int8 instructions"])])
    memory = psutil.virtual_memory().total / 1e9
    return f"{platform.system()} {platform.machine()}, {processor}. {cpu_count()} cores, {memory:.0f} GB."


def measure(command: Sequence[str | os.PathLike[str]]) -> tuple[float, int]:
    """Run a command, and return its wall time in seconds and its process tree's peak memory in bytes.

    Memory is the sum of the resident sets, so a library that several processes share counts once for
    each. The command's output is shown only if it fails, which raises `CalledProcessError`.
    """
    peak, ended = 0, threading.Event()

    def sample(root: psutil.Process) -> None:
        nonlocal peak
        while not ended.wait(INTERVAL):
            with suppress(psutil.Error):  # One of them has just ended.
                peak = max(peak, sum(one.memory_info().rss for one in [root, *root.children(recursive=True)]))

    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=output, stderr=output) as process:
            threading.Thread(target=sample, args=(psutil.Process(process.pid),), daemon=True).start()
            status = process.wait()
        seconds = time.perf_counter() - started
        ended.set()
        if status:
            output.seek(0)
            error = subprocess.CalledProcessError(status, command)
            error.add_note(output.read().decode(errors="replace"))
            raise error
    return seconds, peak
