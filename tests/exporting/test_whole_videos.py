import json

import numpy as np
import PIL.Image
import pytest
from exporting.small_runs import boxes_of, draw, moving, tube
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import cotube
from cotube.boxes import iou
from cotube.exporting import Reason, export
from cotube.exporting.keyframes import simplify
from cotube.formats.exchange import Track
from cotube.types import Source, Video
from cotube.video import read


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.integers(0, 999), st.integers(1, 700), st.floats(0.3, 1), st.sampled_from([0, 0.1]))
def test_interpolating_the_keyframes_gives_every_box_within_the_tolerance(seed, length, tolerance, gaps):
    random = np.random.default_rng(seed)
    frames = np.cumsum(1 + (random.random(length) < gaps))
    corners = np.cumsum(random.normal(0, 2, (length, 2)), axis=0)
    boxes = np.hstack([corners, corners + random.uniform(40, 44, (length, 2))]).astype(np.float32)
    last = np.append(np.diff(frames) > 1, True)
    track = Track(label="", frames=frames, boxes=boxes, sure=np.ones(length, bool), last=last)
    keys = simplify(track, tolerance, np.zeros(frames[-1] + 1, bool))
    again = np.column_stack([np.interp(frames, keys.frames, side) for side in keys.boxes.T])
    assert iou(again, boxes).min() >= tolerance - 1e-5
    assert keys.frames[keys.last].tolist() == frames[last].tolist()


def test_a_straight_path_needs_its_ends_and_the_frame_that_a_person_drew(run):
    run.add("a.mp4", moving(range(12)))
    assert export(run.out, run.dataset, "cvat").boxes == 2
    run.hint("a.mp4,5,24.5,10,40.5,40")
    assert export(run.out, run.dataset, "cvat").boxes == 3
    assert_allclose(boxes_of(cotube.load(run.dataset))["a.mp4", 5], [[24.5, 10, 40.5, 40]])


def test_cvat_gives_back_every_frame_with_unsure_boxes_gaps_and_empty_videos(run):
    run.add("cat/a b.mp4", moving([1, 2, 3, 6, 8, 9]), scores={2: 0.1}).add("b.mp4", {}, length=2)
    export(run.out, run.dataset, "cvat")
    again = cotube.load(run.dataset)
    assert again.empty == {"cat/a b.mp4": {0, 4, 5, 7}, "b.mp4": {0, 1}}
    (track,) = again.tubes
    assert (track.video, track.label, track.frames.tolist()) == ("cat/a b.mp4", "cat", [1, 2, 3, 6, 8, 9])
    assert_allclose(track.boxes, run.result.tubes[0].boxes)


def test_mot_flags_unsure_boxes_so_that_they_come_back_as_unknown(run):
    run.add("cat/a b.mp4", moving([1, 2, 3]), length=5, scores={2: 0.1})
    assert export(run.out, run.dataset, "mot").left_out == {Reason.IGNORED: 1}
    (sequence,) = run.dataset.glob("*@all")
    assert (sequence / "gt" / "gt.txt").read_text().splitlines()[:2] == [
        "2,1,9.00,11.00,16.00,30.00,1,1,1",
        "3,1,13.00,11.00,16.00,30.00,0,8,1",
    ]
    for path in (run.dataset, sequence, sequence / "gt" / "gt.txt"):
        again = cotube.load(path)
        assert again.empty == {"cat/a b.mp4": {0, 4}}
        assert (again.tubes[0].label, again.tubes[0].frames.tolist()) == ("cat", [1, 3])
        assert_allclose(again.tubes[0].boxes, run.result.tubes[0].boxes[[0, 2]])


def test_a_folder_of_odd_sized_frames_becomes_a_video_that_its_percentages_fit(run):
    boxes = moving(range(3))
    (run.clips / "a").mkdir(parents=True)
    for frame, box in boxes.items():
        PIL.Image.fromarray(draw(box)[:49, :49]).save(run.clips / "a" / f"{frame}.png")
    run.store(videos=(Video(name="a", width=49, height=49, frame_count=3),), tubes=(tube("a", boxes),))
    export(run.out, run.dataset, "label-studio")
    copy = list(read(Source("", "", run.dataset / "videos" / "a@all.mp4")))
    (task,) = json.loads((run.dataset / "tasks.json").read_text())
    first = task["predictions"][0]["result"][0]["value"]["sequence"][0]
    assert [frame.size for frame in copy] == [(50, 50)] * 3
    assert_allclose([frame.time for frame in copy], np.arange(3) / task["data"]["fps"])
    assert [first[key] for key in ("x", "y", "width", "height")] == [8, 20, 32, 60]


def test_mot_gives_every_label_the_class_that_trackeval_scores(run):
    run.add("cat/a.mp4", moving([0])).add("dog/a.mp4", moving([0]))
    run.store(tubes=(*run.result.tubes, tube("dog/a.mp4", {0: (50, 5, 70, 25)}, track=1, label="cat")))
    export(run.out, run.dataset, "mot")
    rows = [row for file in run.dataset.rglob("gt.txt") for row in file.read_text().split()]
    assert [row.split(",")[6:8] for row in rows] == [["1", "1"]] * 3
    assert (run.dataset / "seqmap.txt").read_text().split() == ["name", "cat--a.mp4@all", "dog--a.mp4@all"]
    assert [it.label for it in cotube.load(run.dataset).tubes] == ["cat", "dog", "cat"]


@pytest.mark.parametrize("format", ["mot", "cvat", "label-studio"])
def test_only_the_searched_stretch_goes_out_and_it_comes_back_on_its_own_frames(run, format):
    run.add("a.mp4", moving([3, 4]), length=8, analysed=(2, 6))
    assert export(run.out, run.dataset, format).left_out == {Reason.UNSEARCHED: 4}
    again = cotube.load(run.dataset)
    assert again.empty == {"a.mp4": {2, 5}}
    assert again.tubes[0].frames.tolist() == [3, 4]
    assert_allclose(again.tubes[0].boxes, run.result.tubes[0].boxes, atol=0.01)
