import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import cotube
from cotube import demo
from cotube.boxes import iou, size
from cotube.errors import UsageError


def run_demo(folder, *options):
    command = [sys.executable, "-m", "cotube", "demo", "--no-open", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, encoding="utf-8")


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """The folder of a first run, which held a file of the user's, and what the run said."""
    out = tmp_path_factory.mktemp("demo") / "cotube-demo"
    out.mkdir()
    (out / "truth.csv").write_text("mine")
    ended = run_demo(out.parent)
    assert ended.returncode == 0, ended.stderr
    return out, ended.stderr


def test_the_demo_finds_the_drawn_objects_and_says_how_well(first):
    out, said = first
    scores = cotube.evaluate(out, out / demo.CLIPS / demo.TRUTH)
    assert (scores.frames, set(scores.labels)) == (130, {"balloon", "fish"})
    assert scores.corloc > 95
    assert scores.iou > 80
    assert min(scores.labels["fish"].f1, scores.labels["fish"].idf1) > 90
    assert "clips are synthetic" in said
    assert f"F1 {scores.f1:.1f} for the boxes, and IDF1 {scores.idf1:.1f}" in said
    assert (out.parent / re.search("Review page: (.*)", said)[1]).samefile(out / "review" / "index.html")


@pytest.mark.parametrize("name", ["fish/shallows.mp4", "fish/tank.mp4"])
def test_the_fish_are_small_and_cross_before_a_fixed_camera(name):
    images, boxes = map(np.array, zip(*demo.scene(name), strict=True))
    assert boxes.shape == (40, 6, 4) and size(boxes).max() < 60
    assert (iou(boxes[:, ::2], boxes[:, 1::2]).max(axis=0) > 0.15).all()
    assert (images[0] == images[-1]).mean() > 0.85


def test_a_second_run_draws_and_computes_nothing_and_keeps_the_users_file(first):
    out, _ = first
    boxes = (out / "boxes.csv").read_bytes()
    again = run_demo(out.parent)
    assert again.returncode == 0
    assert set(re.findall(r"^([\w ]+)\.\.\.$", again.stderr, re.MULTILINE)) <= {"Making previews"}
    assert (out / "boxes.csv").read_bytes() == boxes
    assert (out / "truth.csv").read_text() == "mine"


def test_the_results_of_other_clips_are_not_replaced(first, tmp_path):
    record = (first[0] / "run.json").read_text(encoding="utf-8").replace(demo.CLIPS, "otters")
    (tmp_path / "run.json").write_text(record, encoding="utf-8")
    shutil.copy(first[0] / "boxes.csv", tmp_path)
    ended = run_demo(tmp_path, "-o", ".")
    assert (ended.returncode, "Choose another folder" in ended.stderr) == (2, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["boxes.csv", "run.json"]


def test_a_foreign_boxes_file_is_refused_before_anything_is_drawn(tmp_path):
    (tmp_path / "boxes.csv").write_text("mine")
    assert run_demo(tmp_path, "-o", ".").returncode == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_foreign_file_among_the_clips_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "SCENES", ["fish/tank.mp4"])
    monkeypatch.setitem(demo.FRAMES, "fish", 2)
    (tmp_path / demo.TRUTH).write_text("mine")
    with pytest.raises(UsageError, match="in the way"):
        demo.draw_clips(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
