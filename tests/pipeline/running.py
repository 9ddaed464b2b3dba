"""Run cotube as a user does, and watch what it does."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from cluster_fixture import wait_until

import cotube


def command(*arguments):
    return [sys.executable, "-m", "cotube", "run", *map(str, arguments)]


def run(*arguments, **options):
    ended = subprocess.run(command(*arguments), capture_output=True, text=True, timeout=900, **options)
    assert "Traceback" not in ended.stderr, ended.stderr
    return ended


@contextmanager
def started(*arguments):
    """Yield a run that leads its own process group, as under a shell."""
    with subprocess.Popen(
        command(*arguments),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def wait_for_end(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(ended, processes)))


def entries(out):
    """When each cache entry was written."""
    return {path.name: path.stat().st_mtime_ns for path in Path(out, "cache").glob("[!.]*")}


def contents(out):
    return {name: Path(out, "cache", name).read_bytes() for name in entries(out)}


def wait_for_entries(process, out, count):
    wait_until(lambda: process.poll() is not None or len(entries(out)) >= count, seconds=900)
    assert process.poll() is None, process.stderr.read()


def table(out):
    return Path(out, "boxes.csv").read_text(encoding="utf-8")


def watched(*arguments, **options):
    """Call `localize`, and return its result, the units of work in each step, and its messages."""
    steps, messages = {}, []
    result = cotube.localize(
        *arguments,
        progress=lambda step, _, total: steps.update({step: total}),
        notify=messages.append,
        **options,
    )
    return result, steps, "\n".join(messages)
