import shutil
import sys
from contextlib import nullcontext
from functools import partial

import pytest
from pipeline.running import run, table, watched
from pipeline.scenes import CHEAP, save_ball

from cotube.cli.app import main
from cotube.runtime.pool import open_pool


@pytest.fixture(scope="session")
def cheap(tmp_path_factory):
    path = tmp_path_factory.mktemp("settings") / "cheap.toml"
    path.write_text(CHEAP)
    return path


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """Two labels, with three clips of ten frames in all. Tests must not change them."""
    folder = tmp_path_factory.mktemp("clips")
    save_ball(folder / "ball" / "a.mp4", 1)
    save_ball(folder / "ball" / "b.mp4", 2)
    save_ball(folder / "toy" / "c.mp4", 3)
    return folder


@pytest.fixture(scope="session")
def reference(clips, cheap, tmp_path_factory):
    """The OUT of an undisturbed run of the command, on one worker."""
    out = tmp_path_factory.mktemp("reference")
    ended = run(clips, "-o", out, "--config", cheap, "--workers", 1, "--device", "cpu")
    assert ended.returncode == 0, ended.stderr
    return out


@pytest.fixture(scope="session")
def expected(reference):
    return table(reference)


@pytest.fixture
def out(reference, tmp_path):
    """A copy of the reference run, cache and all."""
    return shutil.copytree(reference, tmp_path / "out")


@pytest.fixture
def localize(cheap, monkeypatch):
    """`watched`, with the jobs on a thread of this process: quicker to start, and open to patching."""
    monkeypatch.setattr(
        "cotube.pipeline.open_pool", lambda *_, **__: open_pool(1, None, shared=[], threads=True)
    )
    return partial(watched, config=cheap, device="cpu")


@pytest.fixture
def program(monkeypatch, capsys, tmp_path, localize):
    """Call the program's entry point in `tmp_path`, and return its exit status and standard error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("cotube.cli.run.first_worker", nullcontext)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["cotube", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert not printed.out
        return ended.value.code, printed.err

    return call


@pytest.fixture
def cotube_run(program):
    return partial(program, "run")
