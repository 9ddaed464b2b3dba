"""A real Dask cluster on loopback. Use it with `from cluster_fixture import cluster`."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import cotube


def wait_until(condition, seconds=120):
    """Return the first true value of `condition()`. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


class LoopbackCluster:
    """`address` is the scheduler's. `workers` are one-thread `dask worker` processes, free to kill."""

    def __init__(self, folder):
        self.folder = folder
        self.workers = []
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")

    @property
    def address(self):
        file = self.folder / "scheduler.json"
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("\n}"))
        return json.loads(file.read_text())["address"]

    def add_workers(self, count, python_path=()):
        import distributed

        options = ("--no-nanny", "--nthreads", "1", "--memory-limit", "0")
        for _ in range(count):
            self.workers.append(self._start("worker", self.address, *options, python_path=python_path))
        alive = {worker.pid for worker in self.workers if worker.poll() is None}
        with distributed.Client(self.address, set_as_default=False) as client:
            wait_until(lambda: set(client.run(os.getpid, on_error="ignore").values()) == alive)

    def _start(self, *arguments, python_path=()):
        local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        search = os.pathsep.join(
            map(str, [*python_path, Path(__file__).parent, Path(cotube.__file__).parents[1]])
        )
        with (self.folder / "log.txt").open("a") as log:
            return subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *local],
                cwd=self.folder,
                env={**os.environ, "PYTHONPATH": search, "DASK_TEMPORARY_DIRECTORY": str(self.folder)},
                stdout=log,
                stderr=log,
            )


@contextmanager
def running_cluster(folder, workers=2):
    pytest.importorskip("distributed")
    started = LoopbackCluster(folder)
    try:
        started.add_workers(workers)
        yield started
    finally:
        for process in [*started.workers, started.scheduler]:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two workers. A test that kills a worker calls `add_workers(1)` for the next test."""
    with running_cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started
