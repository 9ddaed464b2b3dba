"""A result as text, a table, a picture, a plot and supervision's type."""

import base64
import io
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas
import PIL.Image
import pytest
from bs4 import BeautifulSoup
from exporting.small_runs import HEIGHT, WIDTH, Run, moving, tube
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal
from PIL.ImageColor import getrgb

import cotube
from cotube.errors import UsageError
from cotube.notebook.pictures import track_colour
from cotube.types import Result, Video

ODD = "<b>$\\x$ caf\udce9.mp4"


@pytest.fixture
def run(tmp_path):
    """An otter that is hidden on frames 3 and 4, a heron on frame 2, an empty clip and a broken one."""
    run = Run(tmp_path).add("otter/a.mp4", moving([0, 1, 2, 5]), scores={1: 0.5})
    run.add("otter/b.mp4", {}, length=2)
    heron = tube("otter/a.mp4", {2: (60.1, 30, 90, 60)}, track=7, label="heron")
    broken = Video(name="otter/c.mp4", label="otter", status="failed", error="It is empty.")
    return run.store(tubes=(*run.result.tubes, heron), videos=(*run.result.videos, broken))


def cells(result):
    page = BeautifulSoup(result._repr_html_().encode(), "html.parser")
    return page, [[cell.get_text() for cell in row("td")] for row in page("tr")[1:]]


def test_a_result_and_a_tube_print_as_one_line(run):
    assert repr(run.result) == "<Result: 3 videos (1 failed), 2 tracks, 5 boxes of heron, otter>"
    assert repr(run.result.tubes[0]) == "<Tube: track 0 of 'otter/a.mp4', label 'otter', frames 0 to 5>"
    assert repr(Result()) == "<Result: 0 videos, 0 tracks, 0 boxes>"


def test_the_table_has_a_row_and_a_thumbnail_for_each_video(run):
    page, rows = cells(run.result)
    assert rows == [
        ["", "otter/a.mp4", "heron, otter", "6", "2", "5", "0.82", "ok"],
        ["", "otter/b.mp4", "otter", "2", "0", "0", "", "ok"],
        ["", "otter/c.mp4", "otter", "", "0", "0", "", "failed: It is empty."],
    ]
    jpegs = [base64.b64decode(image["src"].partition(",")[2]) for image in page("img")]
    boxed, empty = (np.asarray(PIL.Image.open(io.BytesIO(jpeg))) for jpeg in jpegs)
    assert np.ptp(boxed, axis=2).max() > 100 and np.ptp(empty, axis=2).max() < 10


def test_the_table_does_without_footage_that_has_gone(run):
    shutil.rmtree(run.clips)
    assert [row[0] for row in cells(run.result)[1]] == ["no picture", "no picture", ""]


def test_a_large_result_prints_briefly():
    result = Result(tubes=tuple(tube(f"{n}.mp4", moving([0]), label=f"kind {n}") for n in range(500)))
    page, rows = cells(result)
    assert len(repr(result)) < 250 and len(rows) == 10 and "490 more" in page.get_text()


def test_names_stay_text():
    result = Result(tubes=(tube(ODD, moving([0, 1]), label="<script>"),))
    page, rows = cells(result)
    assert not page(["b", "script"]) and rows[0][1:3] == ["<b>$\\x$ caf\\udce9.mp4", "<script>"]
    assert result.to_pandas().video[0] == ODD
    result.plot_trajectories(ODD, Figure().subplots()).figure.savefig(io.BytesIO())


def test_the_data_frame_is_boxes_csv(run):
    stored = pandas.read_csv(run.out / "boxes.csv", dtype={"video": object, "label": object})
    pandas.testing.assert_frame_equal(run.result.to_pandas(), stored, check_exact=True)
    pandas.testing.assert_frame_equal(Result().to_pandas(), stored[:0])


def test_supervision_gets_boxes_scores_classes_and_tracks(run):
    found = run.result.to_supervision("otter/a.mp4", np.int64(2))
    assert_array_equal(found.xyxy, np.float32([(12, 10, 28, 40), (60.1, 30, 90, 60)]))
    assert_array_equal(found.confidence, np.float32([0.9, 0.9]))
    assert (found.class_id.tolist(), found.tracker_id.tolist()) == ([1, 0], [0, 7])
    assert found["class_name"].tolist() == ["otter", "heron"]
    assert len(run.result.to_supervision("otter/a.mp4", 3)) == 0


def test_a_picture_has_each_tracks_box_and_trail_in_its_colour(run):
    picture = run.result.show("otter/a.mp4", 2)
    assert picture.size == (WIDTH, HEIGHT)
    assert picture.getpixel((27, 39)) == picture.getpixel((15, 25)) == getrgb(track_colour(0))
    assert picture.getpixel((89, 59)) == getrgb(track_colour(7)) != getrgb(track_colour(0))
    assert min(run.result.show("otter/a.mp4", 2, trail=0).getpixel((15, 25))) > 200
    assert np.ptp(run.result.show("otter/a.mp4", 3), axis=2).max() < 10


def test_a_trajectory_breaks_where_the_track_has_no_box(run):
    ax = run.result.plot_trajectories("otter/a.mp4", Figure().subplots())
    assert [line.get_label() for line in ax.lines] == ["track 0", "track 7"]
    assert_array_equal(ax.lines[0].get_xdata(), [12, 16, 20, np.nan, 32])
    assert (ax.get_xlim(), ax.get_ylim()) == ((0, WIDTH), (HEIGHT, 0))


@pytest.mark.parametrize(
    ("video", "frame", "fault"),
    [
        ("a.mp4", 0, "such as 'otter/a.mp4'"),
        ("otter/a.mp4", 6, "from 0 to 5"),
        ("otter/a.mp4", -1, "no frame -1"),
        ("otter/a.mp4", 1.5, "whole number"),
        ("otter/c.mp4", 0, "It is empty"),
    ],
)
def test_a_wrong_video_or_frame_is_named(run, video, frame, fault):
    for method in run.result.show, run.result.to_supervision:
        with pytest.raises(UsageError, match=fault):
            method(video, frame)


def test_boxes_without_footage_cannot_be_shown(run):
    with pytest.raises(cotube.CotubeError, match="where their footage is"):
        replace(run.result, clips=None).show("otter/a.mp4")


@pytest.mark.parametrize(
    ("package", "call"),
    [
        ("pandas", lambda result: result.to_pandas()),
        ("supervision", lambda result: result.to_supervision("otter/a.mp4", 0)),
        ("matplotlib", lambda result: result.plot_trajectories("otter/a.mp4")),
    ],
)
def test_a_missing_library_is_named(run, monkeypatch, package, call):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ModuleNotFoundError, match=f"pip install {package}$"):
        call(run.result)


def test_printing_and_showing_need_none_of_those_libraries(run):
    script = """if True:
        import sys, cotube
        sys.modules.update(pandas=None, supervision=None, matplotlib=None)
        result = cotube.load(sys.argv[1])
        print(result, result.show("otter/a.mp4").size, result._repr_html_().count("<img"))
    """
    assert subprocess.check_output([sys.executable, "-c", script, run.out], text=True).endswith("64) 2\n")
