import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from cluster_fixture import cluster, running_cluster, wait_until  # noqa: F401
from runtime import jobs

from cotube.errors import CotubeError, UsageError
from cotube.runtime import pool as pools
from cotube.runtime.lock import locked
from cotube.runtime.pool import Failure, open_pool

posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def kinds(*names):
    return pytest.mark.parametrize("opened", names, indirect=True)


everywhere = kinds("processes", "threads", "cluster")
isolated = kinds("processes", "cluster")


@pytest.fixture
def opened(request):
    scheduler = request.getfixturevalue("cluster").address if request.param == "cluster" else None
    return lambda **options: open_pool(2, scheduler, shared=[], threads=request.param == "threads", **options)


def pids(folder):
    return [int(file.stem) for file in folder.glob("*.pid")]


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@everywhere
def test_results_keep_their_order_and_an_unreadable_input_costs_one_job(opened):
    steps = []
    with opened() as pool:
        assert pool.workers == 2
        results = pool.map(jobs.square, [3, "unreadable", *range(10)], steps.append)
    assert results == [9, Failure("a.mp4 is not a video."), *(n * n for n in range(10))]
    assert sum(steps) == 11 * 3 + 1


@everywhere
def test_progress_arrives_while_the_job_runs_and_a_bug_is_raised_as_itself(opened, tmp_path):
    with opened() as pool:
        assert pool.map(jobs.wait_for, [tmp_path / "go"], lambda _: (tmp_path / "go").touch()) == ["go"]
        with pytest.raises(ZeroDivisionError, match="a bug"):
            pool.map(jobs.square, ["hang", "bug"])


@everywhere
def test_a_silent_job_is_given_up_and_a_slow_one_is_not(opened):
    with opened(patience=1) as pool:
        hung, *rest = pool.map(jobs.square, ["hang", 2, 3])
        assert pool.map(jobs.beat_for, [1.5]) == ["alive"]
    assert "no progress for 1 seconds" in hung.message
    assert rest == [4, 9]


@isolated
def test_a_job_that_always_crashes_fails_and_one_killed_once_does_not(opened, tmp_path):
    steps = []
    with opened() as pool:
        before, crashed, after = pool.map(jobs.square, [2, "crash", 3])
        assert pool.map(jobs.killed_once, [tmp_path / "a"], steps.append) == ["a"]
    assert (before, after) == (4, 9)
    assert isinstance(crashed, Failure)
    assert "crashed" in crashed.message
    assert sum(steps) == 2


@isolated
def test_workers_have_one_thread_and_no_telemetry_and_end_with_the_pool(opened):
    names = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "ORT_DISABLE_TELEMETRY"]
    with opened() as pool:
        assert pool.map(jobs.variable, names) == ["1"] * 4
        workers = set(pool.map(jobs.pid, range(6)) + pool.map(jobs.pid, range(6)))
    assert len(workers) <= 2
    wait_until(lambda: all(map(gone, workers)))


def test_an_exception_that_cannot_be_rebuilt_still_tells_its_story():
    with open_pool(1, None, shared=[]) as pool, pytest.raises(RuntimeError, match="this and that"):
        pool.map(jobs.square, ["odd bug"])


def test_a_pool_with_nothing_to_do_starts_no_process():
    before = set(psutil.Process().children())
    with open_pool(2, None, shared=[]) as pool:
        assert pool.map(jobs.square, []) == []
        assert set(psutil.Process().children()) <= before


def test_jobs_start_in_order():
    started = []
    with open_pool(1, None, shared=[], threads=True) as pool:
        pool.map(started.append, range(20))
    assert started == list(range(20))


@kinds("processes", "threads")
def test_the_cores_are_shared_among_the_jobs_that_run(opened, monkeypatch):
    monkeypatch.setattr(pools, "cores", lambda: 8)
    with opened() as pool:
        assert pool.map(jobs.threads, [0]) == [8]
        assert pool.map(jobs.threads, range(3)) == [4, 4, 4]


@everywhere
def test_a_job_without_memory_says_so_and_costs_no_other(opened):
    with opened() as pool:
        starved, other = pool.map(jobs.square, ["greedy", 3])
    assert "not enough memory" in starved.message
    assert other == 9


def test_a_worker_that_dies_as_it_is_killed_is_no_error(monkeypatch):
    def kill_as_on_windows(pid, number, kill=os.kill):
        kill(pid, number)
        raise PermissionError(13, "Access is denied")

    with open_pool(1, None, shared=[]) as pool:
        (worker,) = pool.map(jobs.pid, [0])
        monkeypatch.setattr(os, "kill", kill_as_on_windows)
    monkeypatch.undo()
    assert gone(worker)


@everywhere
def test_workers_can_call_on_their_parent(opened):
    with opened() as pool:
        for own, parent, answer in pool.map(jobs.parents_pid, range(4)):
            assert answer == (own if own == os.getpid() else parent)
        assert pool.map(jobs.square_in_parent, [3, "unreadable"]) == [9, Failure("a.mp4 is not a video.")]


def test_zero_workers_is_wrong_usage():
    with pytest.raises(UsageError, match="1 or more"), open_pool(0, None, shared=[]):
        pass


UNGUARDED_SCRIPT = """
import signal, sys
from pathlib import Path
from cotube.runtime.pool import open_pool
from runtime import jobs

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with open_pool(2, sys.argv[2] or None, shared=[], threads=sys.argv[1] == "threads") as pool:
        pool.map(jobs.wait_for, [Path("never").absolute()] * 4)
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.fixture
def start_script(tmp_path):
    started = []

    def start(kind="processes", address=""):
        (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
        process = psutil.Popen(
            [sys.executable, "script.py", kind, address],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])},
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        if process.poll() is None:
            process.kill()


@posix
@pytest.mark.parametrize(
    ("send", "number", "status"),
    [("killpg", "SIGINT", 130), ("kill", "SIGINT", 130), ("kill", "SIGKILL", -9)],
)
def test_a_signal_ends_every_process_in_silence(start_script, tmp_path, send, number, status):
    script = start_script()
    wait_until(lambda: len(pids(tmp_path)) == 2)
    family = [child.pid for child in script.children(recursive=True)]
    getattr(os, send)(script.pid, getattr(signal, number))
    assert script.communicate(timeout=60)[1] == ""
    assert script.returncode == status
    wait_until(lambda: all(map(gone, family)))


@posix
def test_ctrl_c_while_a_worker_starts_is_silent_too(start_script):
    script = start_script()
    wait_until(lambda: any("--pipe" in child.cmdline() for child in script.children()))
    os.killpg(script.pid, signal.SIGINT)
    assert script.communicate(timeout=60)[1] == ""
    assert script.returncode == 130


@posix
@pytest.mark.parametrize("kind", ["threads", "cluster"])
def test_ctrl_c_stops_jobs_on_threads_and_on_a_cluster(start_script, tmp_path, request, kind):
    script = start_script(kind, request.getfixturevalue("cluster").address if kind == "cluster" else "")
    wait_until(lambda: len(pids(tmp_path)) == (2 if kind == "cluster" else 1))
    script.send_signal(signal.SIGINT)
    assert script.communicate(timeout=60)[1] == ""
    assert script.returncode == 130
    wait_until(lambda: all(map(gone, pids(tmp_path))))


def test_a_client_that_the_user_passed_stays_open(request, tmp_path):
    address = request.getfixturevalue("cluster").address
    import distributed

    with distributed.Client(address, set_as_default=False) as client, locked(tmp_path):
        with open_pool(None, client, shared=[tmp_path]) as pool:
            assert pool.map(jobs.square, [2]) == [4]
        assert client.submit(abs, -1).result() == 1
        assert [file.name for file in tmp_path.iterdir()] == [".cotube-lock"]


def test_workers_must_see_the_clips(request, tmp_path):
    address = request.getfixturevalue("cluster").address
    with pytest.raises(CotubeError, match=r"cannot read .*clips"):
        open_pool(None, address, shared=[tmp_path / "clips"]).__enter__()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a path that differs between processes")
def test_a_worker_with_a_folder_of_its_own_at_the_same_path_is_refused(request, tmp_path, monkeypatch):
    address = request.getfixturevalue("cluster").address
    monkeypatch.chdir(tmp_path)
    with locked(tmp_path), pytest.raises(CotubeError, match="has a different folder"):
        open_pool(None, address, shared=[Path("/proc/self/cwd")]).__enter__()


def test_a_killed_dask_worker_changes_no_result(request, tmp_path):
    started = request.getfixturevalue("cluster")
    steps = []

    def kill_when_both_run(units):
        steps.append(units)
        if sum(steps) == 2:
            started.workers[0].kill()
            (tmp_path / "go").touch()

    with open_pool(None, started.address, shared=[tmp_path]) as pool:
        assert pool.map(jobs.wait_for, [tmp_path / "go"] * 5, kill_when_both_run) == ["go"] * 5
    assert sum(steps) == 5
    assert started.workers[0].wait() != 0
    wait_until(lambda: all(map(gone, pids(tmp_path))))
    started.add_workers(1)


def test_a_cluster_without_workers_with_another_version_or_gone_is_a_clear_error(tmp_path, monkeypatch):
    with running_cluster(tmp_path, workers=0) as started:
        address = started.address
        with monkeypatch.context() as patch:
            patch.setattr("cotube.runtime.cluster.CONNECT_SECONDS", 2)
            with pytest.raises(CotubeError, match="has no workers"):
                open_pool(None, address, shared=[]).__enter__()

        (tmp_path / "old/cotube-0.0.1.dist-info").mkdir(parents=True)
        (tmp_path / "old/cotube-0.0.1.dist-info/METADATA").write_text("Name: cotube\nVersion: 0.0.1\n")
        started.add_workers(1, python_path=[tmp_path / "old"])
        with pytest.raises(CotubeError, match=r"has cotube 0\.0\.1"):
            open_pool(None, address, shared=[]).__enter__()

        shutil.rmtree(tmp_path / "old")
        monkeypatch.setattr("cotube.runtime.cluster.CONNECT_SECONDS", 2)
        with pytest.raises(CotubeError, match="is closed"), open_pool(None, address, shared=[]) as pool:
            pool.map(jobs.wait_for, [tmp_path / "never"], lambda _: started.scheduler.kill())
        with pytest.raises(CotubeError, match="No Dask scheduler answers"):
            open_pool(None, address, shared=[]).__enter__()


def test_a_malformed_address_is_wrong_usage():
    pytest.importorskip("distributed")
    with pytest.raises(UsageError, match="not a Dask address"):
        open_pool(None, "tcp://127.0.0.1:port", shared=[]).__enter__()


def test_a_scheduler_without_the_extra_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(CotubeError, match="`cluster` extra"):
        open_pool(None, "unused", shared=[]).__enter__()
