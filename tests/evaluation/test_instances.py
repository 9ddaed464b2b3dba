import json
import os
import runpy
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import cotube
from cotube.evaluation import frame_overlaps
from cotube.formats import boxes_csv
from cotube.types import Result, Tube, Video

LEFT, RIGHT, AWAY = (0, 0, 10, 10), (20, 0, 30, 10), (50, 50, 60, 60)


def boxes(rows, named=False, **more):
    """Make a result from rows of video, frame, track, box and perhaps score."""
    tracks = defaultdict(list)
    for video, frame, track, box, *score in rows:
        tracks[video, track].append((frame, *box, *(score or [1])))
    tubes = []
    for (video, track), own in tracks.items():
        own = np.array(own, np.float32)
        frames, times = own[:, 0].astype(np.int64), np.full(len(own), np.nan)
        tubes.append(Tube(video, "", track, frames, times, own[:, 1:5], own[:, 5], f"n{track}" * named))
    return Result(tubes=tuple(tubes), **more)


def pair(frames, video="a"):
    return [(video, frame, track, box) for frame in frames for track, box in enumerate((LEFT, RIGHT))]


def test_a_missed_instance_costs_recall_but_no_corloc():
    found = cotube.evaluate(boxes([("a", 0, 0, LEFT)]), boxes(pair([0])))
    assert (found.corloc, found.precision, found.recall, found.f1) == pytest.approx((100, 100, 50, 200 / 3))
    assert (found.idf1, found.hota, found.id_switches) == (None, None, None)


def test_a_swap_halfway_is_two_switches():
    swapped = pair([0, 1]) + [(video, frame, 1 - track, box) for video, frame, track, box in pair([2, 3])]
    found = cotube.evaluate(boxes(swapped), boxes(pair(range(4)), named=True))
    assert (found.f1, found.idf1, found.hota, found.id_switches) == pytest.approx((100, 50, 100 / 3**0.5, 2))
    assert found.over_labels.id_switches == 2


def test_identity_is_judged_only_in_videos_that_name_every_box():
    truth = Result(tubes=boxes(pair([0]), named=True).tubes + boxes(pair([0], "b")).tubes)
    found = cotube.evaluate(boxes(pair([0])), truth)
    assert (found.recall, found.idf1, found.videos["b"].idf1) == (50, 100, None)


def test_an_unmatched_box_is_wrong_unless_its_frame_is_partial():
    result = boxes([("a", 0, 0, AWAY, 0.9), ("a", 0, 1, LEFT, 0.5)])
    truth = boxes(pair([0]), named=True)
    whole, partial = (cotube.evaluate(result, replace(truth, partial=own)) for own in ({}, {"a": {0}}))
    assert (whole.corloc, whole.precision, whole.recall, whole.idf1) == (0, 50, 50, 50)
    assert (partial.corloc, partial.precision, partial.recall) == (100, 100, 50)
    assert (partial.idf1, partial.ap50) == pytest.approx((200 / 3, 5100 / 101))


def test_frames_that_were_not_analysed_are_not_misses():
    result = boxes(pair([1, 2]), videos=(Video(name="a", analysed=(1, 3)),))
    truth = boxes(pair(range(4)), named=True, empty={"a": frozenset({9})})
    found = cotube.evaluate(result, truth)
    assert (found.corloc, found.f1, found.hota) == (100, 100, 100)
    assert (found.frames, found.empty_frames, found.unanalysed_frames) == (2, 0, 3)
    assert frame_overlaps(result, truth) == {"a": {1: 1, 2: 1}}


def test_objects_outside_the_region_are_not_misses():
    result = boxes([("a", 0, 0, LEFT), ("a", 0, 1, (20, 0, 23, 10)), ("a", 1, 0, LEFT)])
    truth = boxes([*pair([0]), ("a", 1, 0, AWAY)])
    found = cotube.evaluate(replace(result, videos=(Video(name="a", region=(0, 0, 23, 20)),)), truth)
    assert (found.precision, found.recall, found.false_boxes) == (50, 100, 100)


def test_a_tools_boxes_are_scaled_to_the_run_and_keep_their_tracks(tmp_path):
    image = {"id": 1, "file_name": "a", "width": 50, "height": 50}
    box = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 5, 5], "track_id": 4}
    content = {"images": [image], "annotations": [box], "categories": [{"id": 1, "name": "ball"}]}
    (tmp_path / "truth.json").write_text(json.dumps(content))
    result = boxes([("a", 0, 0, LEFT)], videos=(Video(name="a", label="ball", width=100, height=100),))
    found = cotube.evaluate(result, tmp_path / "truth.json")
    assert (found.iou, found.idf1) == (100, 100)
    assert "another size" in found.notes[0]


def crowd(seed):
    """Boxes that wander through each other, and a tracker that misses, invents, swaps and restarts."""
    random, true, found, empty = np.random.default_rng(seed), [], [], {}
    for video in "abc":
        count, seen = random.integers(video == "a", 5), random.choice([0.9, 0.9, 0.4, 0])
        places, tracks = random.uniform(0, 25, (count + 1, 2)), np.arange(count + 1)
        for frame in range(20):
            places += random.normal(0, 1.5, places.shape)
            if random.random() < 0.15:
                tracks = random.permutation(count + 3)[: count + 1]
            for n, box in enumerate(np.hstack([places, places + 20])):
                if n < count and random.random() < 0.8:
                    true.append((video, frame, n, box.round(1).tolist()))
                if random.random() < seen:
                    near = (box + random.normal(0, 2, 4)).round(1).tolist()
                    found.append((video, frame, int(tracks[n]), near, round(random.uniform(0, 0.9), 1)))
        empty[video] = frozenset(range(20)) - {row[1] for row in true if row[0] == video}
    found.sort()
    videos = tuple(Video(name=name) for name in "abc")
    return true, found, boxes(found, videos=videos), boxes(true, named=True, empty=empty)


@pytest.mark.parametrize("seed", range(8))
def test_average_precision_equals_pycocotools(seed):
    true, found, result, truth = crowd(seed)
    sets = [COCO(), COCO()]
    for rows, coco in zip((true, found), sets, strict=True):
        common = {"category_id": 1, "iscrowd": 0, "area": 400}
        annotations = [
            {"id": n, "image_id": 20 * "abc".index(video) + frame, "bbox": [x, y, x2 - x, y2 - y]}
            | {"score": sum(score), **common}
            for n, (video, frame, _, (x, y, x2, y2), *score) in enumerate(rows, 1)
        ]
        images = [{"id": n} for n in range(60)]
        coco.dataset = {"images": images, "categories": [{"id": 1}], "annotations": annotations}
        coco.createIndex()
    scoring = COCOeval(*sets, "bbox")
    scoring.evaluate()
    scoring.accumulate()
    expected = 100 * scoring.eval["precision"][0, :, 0, 0, -1].mean()
    assert cotube.evaluate(result, truth).ap50 == pytest.approx(expected)


def test_identity_figures_equal_trackevals():
    if not (python := os.environ.get("COTUBE_READERS_PYTHON")):
        pytest.importorskip("trackeval", reason="set COTUBE_READERS_PYTHON: see docs/contributing.md")
    cases, ours = [], []
    for true, found, result, truth in map(crowd, range(30)):
        sides = [defaultdict(list), defaultdict(list)]
        for side, rows in zip(sides, (true, found), strict=True):
            for video, frame, track, box, *_ in rows:
                side[video, frame].append([track, *box])
        cases.append([[[side[video, frame] for side in sides] for frame in range(20)] for video in "abc"])
        scores = cotube.evaluate(result, truth)
        ours.append([scores.idf1, scores.hota, scores.id_switches])
    command = [python or sys.executable, Path(__file__).with_name("outside_scorer.py")]
    done = subprocess.run(command, input=json.dumps(cases), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    np.testing.assert_allclose(ours, json.loads(done.stdout.splitlines()[-1]))


@pytest.mark.parametrize("seed", range(8))
def test_the_figures_equal_the_field_scorers(shared, tmp_path, seed):
    true, _, result, truth = crowd(seed)
    boxes_csv.write(result, tmp_path / "boxes.csv")
    rows = [",".join(map(str, (video, frame, track, *box))) for video, frame, track, box in true]
    rows += [f"{video},{frame},,,,," for video, frames in truth.empty.items() for frame in frames]
    (tmp_path / "truth.csv").write_text("\n".join(["video,frame,track,x1,y1,x2,y2", *rows]))
    expected = runpy.run_path(str(shared / "score_field.py"))["score_scene"](tmp_path, tmp_path / "truth.csv")
    figures = cotube.evaluate(result, truth).as_dict()
    for key in ("precision", "recall", "f1", "idf1"):
        assert figures[key] == expected.get(key)
