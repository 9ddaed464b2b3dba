from types import SimpleNamespace

import psutil
import pytest

from cotube.runtime import limits
from cotube.runtime.pool import default_workers

GB = 10**9
SLURM = "0::/slurm/job_7/step_0/task_0"
OLD = "4:memory:/slurm/job_7/step_0\n2:cpu,cpuacct:/slurm/job_7\n1:name=systemd:/other\n0::/"


@pytest.mark.parametrize(
    ("membership", "files", "free", "expected"),
    [
        (None, {}, 64, 16),
        (None, {}, 2.2, 3),
        (None, {}, 0.1, 1),
        ("0::/", {"memory.max": "max", "cpu.max": "max 100000"}, 64, 16),
        ("0::/", {"memory.max": 2 * GB}, 64, 2),
        (SLURM, {"slurm/job_7/memory.max": 4 * GB, "slurm/job_7/step_0/memory.max": "max"}, 64, 5),
        (SLURM, {"slurm/job_7/step_0/task_0/memory.high": 3 * GB}, 64, 4),
        (SLURM, {"slurm/job_8/memory.max": GB}, 64, 16),
        (SLURM, {"slurm/cpu.max": "250000 100000"}, 64, 3),
        (OLD, {"memory/slurm/job_7/memory.limit_in_bytes": 4 * GB}, 64, 5),
        (OLD, {"cpu/slurm/cpu.cfs_quota_us": 200000, "cpu/slurm/cpu.cfs_period_us": 100000}, 64, 2),
        (OLD, {"cpu/slurm/cpu.cfs_quota_us": -1, "cpu/slurm/cpu.cfs_period_us": 100000}, 64, 16),
        ("4:memory:/docker/abc", {"memory/memory.limit_in_bytes": 2 * GB}, 64, 2),
    ],
)
def test_the_tightest_limit_sets_the_workers(monkeypatch, tmp_path, membership, files, free, expected):
    for name, content in (files | ({"self": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(limits, "MEMBERSHIP", tmp_path / "self")
    monkeypatch.setattr(limits, "GROUPS", tmp_path)
    monkeypatch.setattr(limits, "cpu_count", lambda: 16)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=int(free * GB)))
    assert default_workers() == expected
