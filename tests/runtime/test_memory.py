import errno
import subprocess
import sys

import cv2
import numpy as np
import pytest

from cotube.errors import VideoError
from cotube.jobs.work import _contained
from cotube.runtime import memory
from cotube.runtime.job import Crash, Task, perform
from cotube.video import write_video

LOADING = ImportError("libavcodec.so: failed to map segment from shared object")
NO_THREAD = RuntimeError("can't start new thread")


def outcome(function):
    return perform(Task(lambda job: _contained(function, job), None, 1), lambda _: None, whole_process=False)


def raising(error, cause=None):
    def job(_):
        raise error from cause

    return job


@pytest.mark.parametrize(
    "job",
    [
        lambda _: np.empty(2**60, np.uint8),
        lambda _: cv2.resize(np.zeros((1, 1), np.uint8), (2**30, 2**30)),
        raising(OSError(errno.ENOMEM, "Cannot allocate memory")),
        raising(RuntimeError("[ONNXRuntimeError] : 1 : FAIL : Exception during loading: std::bad_alloc")),
        raising(VideoError("a.mp4 is damaged."), MemoryError()),
    ],
)
def test_a_lack_of_memory_is_not_blamed_on_the_video(job):
    assert outcome(job) == Crash(memory.memory_message())


@pytest.mark.parametrize("error", [LOADING, NO_THREAD])
def test_faults_with_other_causes_too_mean_memory_only_under_a_limit(monkeypatch, error):
    monkeypatch.setattr(memory, "address_limit", lambda: None)
    assert "not enough memory" not in outcome(raising(error)).message
    monkeypatch.setattr(memory, "address_limit", lambda: 900_000_000)
    assert "not enough memory. Each process is limited to 900 MB" in outcome(raising(error)).message


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
@pytest.mark.parametrize("megabytes", [100, 400, 600, 900])
def test_a_run_under_ulimit_names_memory_without_a_traceback(tmp_path, megabytes):
    write_video(tmp_path / "a.mp4", [np.zeros((64, 64, 3), np.uint8)] * 3, 25)
    command = [sys.executable, "-m", "cotube", "run", "a.mp4", "-o", "out", "--device", "cpu"]
    limited = ["sh", "-c", f'ulimit -v {megabytes * 1000} && exec "$@"', "sh", *command]
    ended = subprocess.run(limited, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert ended.returncode in (1, 3)
    assert "memory" in ended.stderr
    assert not any(word in ended.stderr for word in ("Traceback", "damaged", "encod"))
