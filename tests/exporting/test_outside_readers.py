"""Other projects' readers see the boxes that were exported.

Most need an older OpenCV and NumPy, so COTUBE_READERS_PYTHON names the Python of an environment of their own.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from exporting.small_runs import HEIGHT, WIDTH, Run, boxes_of
from numpy.testing import assert_allclose

from cotube.exporting import export
from cotube.formats import coco, cvat, voc, yolo
from cotube.formats.file_names import identify

LABELS = ["001", "<b>&\"'", "a: b#ö", "no", "object"]
VIDEOS = {"a.mp4": "no", "b ö.mp4": "no", "c.mp4": "001", "d.mp4": LABELS[1], "e.mp4": LABELS[2], "f.mp4": ""}
BOXES = {n: (4.3 + 9 * n, 10.6, 20.2 + 9 * n, 40.4) for n in (0, 1, 2, 4, 5)}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("exports")
    run = Run(root)
    for name, label in VIDEOS.items():
        run.add(name, BOXES, length=7, label=label)
    for format in ("yolo", "coco", "voc", "mot", "cvat", "label-studio"):
        export(run.out, root / format, format, absence_margin=0)
    run = Run(root / "two labels").add("cat/a.mp4", BOXES, scores={1: 0.1}).add("dog/a.mp4", BOXES)
    export(run.add("dog/b.mp4", {}, length=2).out, root / "scored", "mot")
    return root


@pytest.fixture(scope="module")
def seen(root):
    python = os.environ.get("COTUBE_READERS_PYTHON")
    if not python:
        for module in ("datumaro", "supervision", "label_studio_sdk", "trackeval"):
            pytest.importorskip(module, reason="set COTUBE_READERS_PYTHON: see docs/contributing.md")
    script = Path(__file__).with_name("outside_readers.py")
    done = subprocess.run([python or sys.executable, script, root], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def check(rows, tolerance, shift=(0, 0, 0, 0)):
    assert sorted(identify(row[0]) for row in rows) == [(video, n) for video in VIDEOS for n in BOXES]
    for name, label, *box in rows:
        video, frame = identify(name)
        assert label == (VIDEOS[video] or "object")
        assert_allclose(np.subtract(box[:4], shift), BOXES[frame], atol=tolerance)


def test_pycocotools_reads_the_boxes_and_scores_them_as_perfect(root):
    pytest.importorskip("pycocotools")
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    rows = []
    for part in ("train", "val"):
        truth = COCO(root / "coco" / "annotations" / f"instances_{part}.json")
        for it in truth.anns.values():
            x, y, width, height = it["bbox"]
            name, label = truth.imgs[it["image_id"]]["file_name"], truth.cats[it["category_id"]]["name"]
            assert (root / "coco" / "images" / part / name).is_file()
            rows.append([name, label, x, y, x + width, y + height])
        scoring = COCOeval(truth, truth.loadRes([{**it, "score": 1} for it in truth.anns.values()]), "bbox")
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
        assert scoring.stats[0] == pytest.approx(1)
    check(rows, 0.01)


@pytest.mark.parametrize("reader", ["supervision yolo", "supervision coco", "datumaro coco", "datumaro yolo"])
def test_boxes_and_classes_come_back_exactly(seen, reader):
    check(seen[reader], 0.01)


def test_voc_boxes_come_back_to_the_pixel(seen):
    check(seen["supervision voc"], 1.5)  # its releases differ on the far corner
    check(seen["datumaro voc"], 0.5, shift=(1, 1, 0, 0))  # it gives the numbers as they stand


def test_mot_counts_frames_and_pixels_from_one(seen):
    rows = [
        [sequence.replace("@all", f"@{int(frame) - 1:06d}"), *rest]
        for sequence, found in seen["datumaro mot"].items()
        for frame, *rest in found
    ]
    check(rows, 0.01, shift=(1, 1, 1, 1))
    assert {(row[-1]["track_id"], row[-1]["ignored"]) for row in rows} == {(1, False)}


def test_trackeval_scores_every_label_and_neither_rewards_nor_blames_an_unsure_box(seen):
    assert seen["trackeval"] == {"cat--a.mp4@all": [4, 4], "dog--a.mp4@all": [5, 5], "dog--b.mp4@all": [0, 0]}
    assert [row[1] for row in seen["datumaro unsure mot"]] == ["cat", "(unsure)", "cat", "cat", "cat"]


def test_cvat_has_the_ends_of_each_straight_stretch_and_then_outside(seen):
    assert len(seen["datumaro cvat"]) == len(VIDEOS)
    for name, rows in seen["datumaro cvat"].items():
        shapes = {int(row[0].removeprefix("frame_")): row for row in rows}
        outside = {frame: row[-1]["outside"] for frame, row in shapes.items()}
        assert outside == {0: False, 2: False, 3: True, 4: False, 5: False, 6: True}
        assert {row[1] for row in rows} == {VIDEOS[identify(name)[0]] or "object"}
        for frame in (0, 2, 4, 5):
            assert_allclose(shapes[frame][2:6], BOXES[frame], atol=0.01)


def test_label_studio_accepts_the_config_and_predictions(seen):
    assert seen["label studio"] == {"labels": LABELS, "errors": [[]] * len(VIDEOS)}


def test_label_studio_counts_from_one_in_percent_and_disables_the_last_visible_frame(root):
    task = json.loads((root / "label-studio" / "tasks.json").read_text())[0]
    assert (root / "label-studio" / task["data"]["video"].partition("?d=")[2]).is_file()
    assert (task["data"]["name"], task["data"]["fps"]) == ("a.mp4", 10)
    (region,) = task["predictions"][0]["result"]
    keys = region["value"]["sequence"]
    assert [(key["frame"], key["enabled"]) for key in keys] == [(1, True), (3, False), (5, True), (6, False)]
    for key in keys:
        percent = [key["x"], key["y"], key["x"] + key["width"], key["y"] + key["height"]]
        assert_allclose(np.multiply(percent, [WIDTH, HEIGHT] * 2) / 100, BOXES[key["frame"] - 1], atol=0.01)


@pytest.mark.usefixtures("seen")
def test_boxes_find_their_frames_after_a_trip_through_another_tool(root):
    assert "source_video" not in (root / "coco-again.json").read_text()
    for again, before in (
        (
            coco.read(root / "coco-again.json"),
            coco.read(root / "coco" / "annotations" / "instances_train.json"),
        ),
        (cvat.read(root / "cvat-again"), coco.read(root / "coco")),
    ):
        assert boxes_of(again).keys() == boxes_of(before).keys()
        for key, boxes in boxes_of(again).items():
            assert_allclose(boxes, boxes_of(before)[key], atol=0.02)


@pytest.mark.usefixtures("seen")
def test_voc_and_yolo_as_another_tool_writes_them_are_read(root):
    before = boxes_of(coco.read(root / "coco"))
    for again, tolerance in (
        (yolo.read(root / "yolo_ultralytics-again"), 0.02),
        (voc.read(root / "voc-again"), 1.01),
    ):
        assert {key for key, boxes in boxes_of(again).items() if len(boxes)} == {
            (it, n) for it in VIDEOS for n in BOXES
        }
        for key, boxes in boxes_of(again).items():
            assert_allclose(boxes, before[key], atol=tolerance)  # its VOC counts pixels from 0
