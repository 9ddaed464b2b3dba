import json
import runpy
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import cotube
from cotube.cli.app import app
from cotube.errors import UsageError
from cotube.evaluation import frame_overlaps
from cotube.types import Video

RUN = "video,label,frame,time,track,x1,y1,x2,y2,score"
TRUTH = "video,frame,x1,y1,x2,y2"


def table(path, *rows):
    path.write_text("\n".join(rows) + "\n", encoding="utf-8")
    return path


@pytest.fixture
def boxes(tmp_path):
    return table(
        tmp_path / "boxes.csv",
        RUN,
        "cat/a,,0,,0,0,0,10,10,0.9",
        "cat/a,,0,,1,50,50,60,60,0.1",
        "cat/a,,1,,0,0,0,10,6,0.9",
        "cat/a,,2,,0,0,0,10,10,0.9",
        "cat/b,,0,,0,0,0,10,5,0.9",
        "dog/c,,0,,0,0,0,10,10,0.9",
        "dog/unscored,,0,,0,0,0,10,10,0.9",
    )


@pytest.fixture
def truth(tmp_path):
    known = ["cat/a,0", "cat/a,1", "cat/b,0", "cat/gone,0", "dog/c,0"]
    rows = [f"{frame},0,0,10,10" for frame in known]
    return table(tmp_path / "truth.csv", TRUTH, *rows, "dog/c,0,20,20,30,30", "cat/a,2,,,,", "cat/a,3,,,,")


def test_the_best_scored_box_meets_the_nearest_true_one(boxes, truth):
    expected = {"cat/a": {0: 1, 1: 0.6}, "cat/b": {0: 0.5}, "cat/gone": {0: 0}, "dog/c": {0: 1}}
    assert frame_overlaps(boxes, truth) == expected


def test_figures_are_averaged_over_videos_and_over_labels(boxes, truth):
    found = cotube.evaluate(cotube.load(boxes), str(truth))
    assert (found.corloc, found.corloc75, found.iou, found.false_boxes) == pytest.approx((50, 37.5, 57.5, 50))
    assert found.corloc_pooled == pytest.approx(60)
    assert {name: s.corloc for name, s in found.labels.items()} == pytest.approx({"cat": 100 / 3, "dog": 100})
    assert found.over_labels.corloc == pytest.approx(200 / 3)
    assert found.videos["dog/c"].false_boxes is None
    assert found.missing == ("cat/gone",)


def test_a_failed_video_is_missing_and_one_without_boxes_is_not(boxes, truth):
    for status, missing in (("ok", ()), ("failed", ("cat/gone",))):
        result = replace(cotube.load(boxes), videos=(Video(name="cat/gone", status=status),))
        assert cotube.evaluate(result, truth).missing == missing


def test_labels_come_from_the_truth_then_the_folder_then_the_result(tmp_path):
    boxes = table(tmp_path / "b.csv", RUN, *(f"{v},run,0,,0,0,0,1,1,1" for v in ("x/a", "folder/b", "c")))
    truth = table(
        tmp_path / "t.csv", f"{TRUTH},label", "x/a,0,0,0,1,1,true", "folder/b,0,0,0,1,1,", "c,0,0,0,1,1,"
    )
    assert list(cotube.evaluate(boxes, truth).labels) == ["folder", "run", "true"]


def test_a_truth_of_empty_frames_has_only_false_boxes(boxes, tmp_path):
    found = cotube.evaluate(boxes, table(tmp_path / "t.csv", TRUTH, "cat/a,0,,,,"))
    assert (found.corloc, found.over_labels.iou, found.false_boxes) == (None, None, 100)


def test_a_truth_that_matches_nothing_shows_a_name_from_each_side(boxes, tmp_path):
    with pytest.raises(UsageError, match=r"'clips/cat/a'.*'cat/a'"):
        cotube.evaluate(boxes, table(tmp_path / "t.csv", TRUTH, "clips/cat/a,0,0,0,1,1"))
    with pytest.raises(UsageError, match="truth has no boxes"):
        cotube.evaluate(boxes, table(tmp_path / "t.csv", TRUTH))


def test_the_command_prints_a_table_and_names_missing_videos(boxes, truth):
    done = CliRunner().invoke(app, ["eval", str(boxes.parent), "--truth", str(truth)])
    lines = [line.split() for line in done.stdout.splitlines()]
    assert ["dog", "1", "100.0", "100.0", "100.0", "-", "100.0", "50.0", "66.7", "50.5"] in lines
    assert lines[-1][:7] == ["over", "videos", "5", "50.0", "37.5", "57.5", "50.0"]
    assert "cat/gone" in done.stderr


def test_the_command_prints_nothing_but_json_when_asked(boxes, truth):
    done = CliRunner().invoke(app, ["eval", str(boxes), "--truth", str(truth), "--json"])
    figures = json.loads(done.stdout)
    assert (figures["corloc"], figures["over_labels"]["corloc"], figures["missing"]) == (
        50,
        66.7,
        ["cat/gone"],
    )


def test_the_table_shows_names_that_a_terminal_cannot(tmp_path):
    truth = table(tmp_path / "t.csv", TRUTH, "\x1b[2J\\udce9,0,0,0,1,1")
    done = CliRunner().invoke(app, ["eval", str(truth), "--truth", str(truth)])
    assert r"\x1b[2J\udce9" in done.stdout


# Few distinct values, so that scores tie and IoUs land on the thresholds.
NEAR, FAR = st.sampled_from([0.1, 0.2, 0.3]), st.sampled_from([0.4, 0.5, 0.7, 0.9])
BOX = st.tuples(NEAR, NEAR, FAR, FAR).map(lambda box: ",".join(map(str, box)))
FRAME = st.tuples(st.sampled_from(["a/1", "a/2", "b/1"]), st.integers(0, 3))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    predicted=st.dictionaries(FRAME, st.lists(st.tuples(BOX, st.sampled_from([0.3, 0.9])), max_size=2)),
    true=st.dictionaries(FRAME, st.lists(BOX, max_size=2)),
)
def test_the_figures_equal_the_independent_scorers(shared, tmp_path_factory, predicted, true):
    folder = tmp_path_factory.mktemp("score")
    found = [
        f"{video},,{frame},,{track},{box},{score}"
        for (video, frame), rows in predicted.items()
        for track, (box, score) in enumerate(rows)
    ]
    known = [f"{video},{frame},{box}" for (video, frame), rows in true.items() for box in rows or [",,,"]]
    boxes = table(folder / "boxes.csv", RUN, "a/1,,9,,0,0,0,2,2,0.5", *found)
    truth = table(folder / "truth.csv", TRUTH, "a/1,9,0,0,2,3", *known)
    expected, _ = runpy.run_path(str(shared / "score.py"))["score"](boxes, truth)
    figures = cotube.evaluate(boxes, truth).as_dict()
    keys = ("corloc", "corloc75", "iou", "false_boxes")
    assert {key: figures[key] for key in keys} == {"false_boxes": None} | expected
