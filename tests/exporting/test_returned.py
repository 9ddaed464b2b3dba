"""Corrections that come back from another tool land on the run's videos, frames and pixels."""

import json
import shutil

import pytest
from exporting.small_runs import boxes_of, moving
from numpy.testing import assert_allclose

import cotube
from cotube.errors import FormatError
from cotube.formats.returned import fitted
from cotube.types import Video
from cotube.video import discover

VIDEOS = [Video(name=name, label=name[:3], width=200, height=100) for name in ("cat/a b.mp4", "dog/a.mp4")]
IMAGE = "cat--a~20b.mp4@000007.jpg"


def returned(path, content=None, videos=VIDEOS):
    if content is not None:
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    hints, messages = fitted(cotube.load(path), videos)
    return {key: boxes.round(2).tolist() for key, boxes in boxes_of(hints).items()}, " ".join(messages)


def coco(*images, classes=("cat", "dog", "person")):
    """Each image is its name, its size and the class of each of its boxes."""
    return {
        "categories": [{"id": name, "name": name} for name in classes],
        "images": [{"id": it[0], "file_name": it[0], "width": it[1][0], "height": it[1][1]} for it in images],
        "annotations": [
            {"image_id": name, "category_id": label, "bbox": [10, 10, 20, 20]}
            for name, _, *labels in images
            for label in labels
        ],
    }


def frame(number):
    return IMAGE.replace("7", str(number))


@pytest.mark.parametrize("format", ["yolo", "coco", "voc", "mot", "cvat", "label-studio"])
def test_every_export_comes_back_as_it_went(run, format):
    names = ["Käfer/a b.mp4", f"no/{'ж' * 39}.mp4"]
    for name in names:
        run.add(name, moving([0, 1, 3]))
    cotube.export(run.out, run.dataset, format, absence_margin=0, background=1, min_change=0)
    hints, messages = fitted(cotube.load(run.dataset), discover(run.clips).sources)
    assert (hints.empty, messages) == ({name: {2} for name in names}, [])
    assert {bool(tube.individual) for tube in hints.tubes} == {format in ("mot", "cvat", "label-studio")}
    for key, boxes in boxes_of(run.result).items():
        assert_allclose(boxes_of(hints)[key], boxes, atol=0.01)


def test_boxes_drawn_at_other_sizes_are_scaled(tmp_path):
    content = coco((frame(1), (100, 50), "cat"), (frame(2), (400, 400), "cat"), (frame(3), (200, 100), "cat"))
    boxes, message = returned(tmp_path / "a.json", content)
    assert list(boxes.values()) == [[[20, 20, 60, 60]], [[5, 2.5, 15, 7.5]], [[10, 10, 30, 30]]]
    assert "Scaled" in message


def test_the_padding_of_an_odd_sized_copy_is_no_scaling(tmp_path):
    odd = [Video(name="cat/a b.mp4", label="cat", width=199, height=99)]
    expected = {("cat/a b.mp4", 7): [[10, 10, 30, 30]]}
    assert returned(tmp_path / "a.json", coco((IMAGE, (200, 100), "cat")), odd) == (expected, "")


@pytest.mark.parametrize(
    "name",
    [f"3fa9c1d2-{IMAGE}", f"images\\3fa9c1d2__{IMAGE}", "/data/upload/1/3fa9c1d2-cat--a20b.mp4000007.jpg"],
)
def test_a_name_that_label_studio_changed_finds_its_frame(tmp_path, name):
    assert list(returned(tmp_path / "a.json", coco((name, (200, 100), "cat")))[0]) == [("cat/a b.mp4", 7)]
    with pytest.raises(FormatError, match="annotated twice"):
        returned(tmp_path / "a.json", coco((name, (200, 100)), (IMAGE, (200, 100))))


def test_a_photo_is_found_by_its_file_name_only_if_no_other_can_be_meant(tmp_path):
    photos = [
        Video(name=name, width=200, height=100) for name in ("a/1.jpg", "a/2.jpg", "b/2.jpg", "b/3.jpg")
    ]
    content = coco(*((name, (200, 100)) for name in ("1.jpg", "2.jpg", "c/3.jpg", "clips/b/2.jpg")))
    names = {video for video, _ in returned(tmp_path / "a.json", content, photos)[0]}
    assert names == {"a/1.jpg", "2.jpg", "c/3.jpg", "b/2.jpg"}


def test_other_classes_are_kept_apart_and_one_of_the_run_makes_no_background(tmp_path):
    size = 200, 100
    content = coco((frame(1), size, "cat", "person"), (frame(2), size, "person"), (frame(3), size, "dog"))
    boxes, message = returned(tmp_path / "a.json", content)
    assert boxes == {("cat/a b.mp4", 1): [[10, 10, 30, 30]], ("cat/a b.mp4", 2): []}
    assert "dog (1 box), person (2 boxes)" in message


def test_a_lone_class_stands_for_the_label_and_two_do_not(tmp_path):
    boxes, message = returned(tmp_path / "a.json", coco((IMAGE, (200, 100), "lynx"), classes=["lynx"]))
    assert (len(boxes), "lynx as cat" in message) == (1, True)
    boxes, message = returned(tmp_path / "a.json", coco((IMAGE, (200, 100), "x", "y"), classes="xy"))
    assert (boxes, "no class is clearly" in message) == ({}, True)


@pytest.mark.parametrize(
    ("line", "track"),
    [
        ("0 0.5 0.5 0.2 0.4", ""),
        ("\ufeff0\t0.5 0.5 0.2 0.4 0.93\r\n\r\n", ""),
        ("0 0.5 0.5 0.2 0.4 12", "12"),
        ("0 0.5 0.5 0.2 0.4 0.93 12", "12"),
        ("0 0.4 0.3 0.6 0.3 0.5 0.7", ""),
    ],
)
def test_yolo_labels_need_no_images(tmp_path, line, track):
    (tmp_path / "labels").mkdir()
    (tmp_path / "classes.txt").write_text("Cat\n")
    (tmp_path / "labels" / IMAGE).with_suffix(".txt").write_text(line, encoding="utf-8")
    for path in tmp_path, tmp_path / "labels":
        assert returned(path) == ({("cat/a b.mp4", 7): [[80, 30, 120, 70]]}, "")
    assert cotube.load(tmp_path).tubes[0].individual == track
    assert returned(tmp_path, videos=[])[0] == {}


@pytest.mark.parametrize("line", ["0 80 30 40 40", "0 0.5 0.5", "0 0,5 0,5 0,2 0,2", "3 0.5 0.5 0.2 0.2"])
def test_a_wrong_yolo_line_names_its_file(tmp_path, line):
    (tmp_path / "data.yaml").write_text("names:\n  0: no\n")
    (tmp_path / "bad.txt").write_text(line)
    with pytest.raises(FormatError, match=r"bad\.txt cannot be read as YOLO"):
        cotube.load(tmp_path / "data.yaml")


def test_voc_keeps_the_tracks_that_cvat_writes(tmp_path):
    track = "<attributes><attribute><name>track_id</name><value>4</value></attribute></attributes>"
    corners = "<bndbox><xmin>11</xmin><ymin>11</ymin><xmax>30.5</xmax><ymax>30</ymax></bndbox>"
    thing = f"<object><name>cat</name>{corners}{track}</object>"
    text = f"<annotation><filename>{IMAGE}</filename>{thing}</annotation>"
    assert returned(tmp_path / "a.xml", text)[0] == {("cat/a b.mp4", 7): [[10, 10, 30.5, 30]]}
    assert cotube.load(tmp_path).tubes[0].individual == "4"


def test_label_studio_gives_the_latest_annotation_of_finished_tasks_and_follows_its_tracks(tmp_path):
    def key(frame, x, enabled=True):
        return {"frame": frame, "enabled": enabled, "x": x, "y": 0, "width": 10, "height": 10}

    value = {"labels": ["cat"], "framesCount": 7, "sequence": [key(2, 0), key(4, 10, False), key(6, 50)]}
    result = [{"id": "xY3", "type": "videorectangle", "value": value}]
    annotations = [
        {"result": result, "updated_at": "2026-02-01"},
        {"result": [], "updated_at": "2026-01-01"},
        {"result": [], "updated_at": "2026-03-01", "was_cancelled": True},
    ]
    tasks = [
        {
            "data": {"video": "/data/local-files/?d=videos/cat--a~20b.mp4%40all.mp4"},
            "annotations": annotations,
        },
        {"data": {"video": "dog--a.mp4@all.mp4"}, "annotations": [], "predictions": [{"result": result}]},
    ]
    boxes, _ = returned(tmp_path / "project-1.json", tasks)
    assert [[box[0] for box in own] for own in boxes.values()] == [[], [0], [10], [20], [], [100], [100]]
    assert cotube.load(tmp_path / "project-1.json").tubes[0].individual == "xY3"


def test_a_label_studio_rectangle_turns_about_its_corner(tmp_path):
    value = {"x": 50, "y": 20, "width": 10, "height": 40, "rotation": 90, "rectanglelabels": ["cat"]}
    region = {"type": "rectanglelabels", "original_width": 200, "original_height": 100, "value": value}
    tasks = [{"data": {"image": f"/data/upload/1/0a1b2c3d-{IMAGE}"}, "annotations": [{"result": [region]}]}]
    assert returned(tmp_path / "a.json", tasks) == ({("cat/a b.mp4", 7): [[60, 20, 100, 40]]}, "")
    with pytest.raises(FormatError, match="JSON-MIN"):
        returned(tmp_path / "a.json", [{"image": IMAGE, "label": [value]}])


def test_fractions_on_a_video_that_cannot_be_read_are_not_taken_for_pixels(run):
    cotube.export(run.add("a.mp4", moving([0])).out, run.dataset)
    shutil.rmtree(run.dataset / "images")
    (run.clips / "a.mp4").write_bytes(b"")
    boxes, message = returned(run.dataset, videos=discover(run.clips).sources)
    assert (boxes, "a.mp4" in message) == ({}, True)


@pytest.mark.parametrize("name", ["half", "square", "prefixed", "two_classes"])
def test_the_returned_files_of_real_footage_give_its_truth(shared, name):
    case = shared / "data" / "cases" / "returned"
    boxes, _ = returned(case / f"{name}.json", videos=discover(case / "clips").sources)
    truth = boxes_of(cotube.load(case / "truth.csv"))
    assert len(boxes) == 5
    for key, own in boxes.items():
        assert_allclose(own, truth[key], atol=0.1)
