"""Files as other tools write them."""

import json
import re

import pytest
from exporting.small_runs import boxes_of
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from cotube.errors import FormatError
from cotube.formats import coco, cvat, mot
from cotube.formats.file_names import Origins, file_stems, frame_name, full_name, identify

NAMES = st.text(st.sampled_from('aA-/.~@_%0 ö鹿<"\\\n\udce9'), min_size=1, max_size=12).filter(
    lambda name: name[0] != "/"
)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def lefts(result, video):
    return {frame: boxes[:, 0].tolist() for frame, boxes in result.boxes_by_frame(video).items()}


def box(frame, x, outside=0, extra=""):
    corners = f'xtl="{x}" ytl="0" xbr="{x + 10}" ybr="20"'
    return f'<box frame="{frame}" outside="{outside}" keyframe="1" {corners} {extra}/>'


def task(name, size, extra=""):
    return f"<task><name>{name}</name><size>{size}</size><mode>interpolation</mode>{extra}</task>"


def document(meta, body):
    return f"<annotations><version>1.1</version><meta>{meta}</meta>{body}</annotations>"


def coco_text(*annotations, name="cat--a.mp4@000007.jpg"):
    images = [{"id": 0, "file_name": name}, {"id": 1, "file_name": "dog\\photo_000001.jpg"}]
    annotations = [{"image_id": 0, "category_id": 0, "bbox": [1, 2, 3, 4]} | it for it in annotations]
    return json.dumps(
        {"images": images, "annotations": annotations, "categories": [{"id": 0, "name": "cat"}]}
    )


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.sets(NAMES, min_size=1, max_size=4), st.integers(0, 10**7))
def test_file_names_are_portable_and_unique_and_tell_their_frame(videos, frame):
    videos |= {video.swapcase() for video in videos}
    stems = file_stems(videos)
    assert len({stem.lower() for stem in stems.values()}) == len(videos)
    for video, stem in stems.items():
        assert re.fullmatch(r"[\w~][\w~.-]*", stem, re.ASCII)
        name, number = identify(f"images/train/{frame_name(stem, frame)}.jpg")
        assert (Origins(videos)(name), number) == ((video, 0), frame)


def test_long_names_are_shortened_and_never_taken_for_another_video():
    videos = ["鹿" * 80 + ending for ending in "ab"]
    stems = file_stems([*videos, "con.mp4"])
    assert stems.pop("con.mp4") == "~63~6F~6E.mp4"
    assert [len(stem) for stem in set(stems.values())] == [90, 90]
    assert identify(full_name(videos[0])) == (videos[0], 0)
    name, frame = identify(frame_name(stems[videos[0]], 3))
    assert (Origins(videos)(name), frame) == ((videos[0], 0), 3)
    assert Origins(videos[1:])(name) is None


def test_coco_names_tell_the_frame_and_other_images_are_stills(tmp_path):
    write(tmp_path / "train" / "_annotations.coco.json", coco_text({}, {"bbox": [5, 5, 1, 1]}))
    result = coco.read(tmp_path)
    assert boxes_of(result)["cat/a.mp4", 7].tolist() == [[1, 2, 4, 6], [5, 5, 6, 6]]
    assert [(tube.label, tube.track) for tube in result.tubes] == [("cat", 0), ("cat", 1)]
    assert result.empty == {"dog/photo_000001.jpg": {0}}


def test_a_coco_crowd_is_neither_a_box_nor_an_empty_frame(tmp_path):
    assert not coco.read(write(tmp_path / "a.json", coco_text({"iscrowd": 1}))).boxes_by_frame("cat/a.mp4")


def test_mot_without_seqinfo_takes_its_name_from_the_folder_or_file(tmp_path):
    rows = "3,7,11,21,5,5,1,-1,-1,-1\r\n\r\n1,7,1,1,5,5,1,-1,-1,-1\r\n"
    write(tmp_path / "cat--a.mp4@all" / "gt" / "gt.txt", rows)
    assert lefts(mot.read(tmp_path), "cat/a.mp4") == {0: [0], 1: [], 2: [10]}
    assert lefts(mot.read(write(tmp_path / "b.mp4.txt", "1 1 3 3 5 5")), "b.mp4") == {0: [2]}


def test_mot_rows_as_numpy_saves_them_are_recognised(tmp_path):
    file = write(tmp_path / "a.txt", "1.0e+00,-1.0e+00,3.0e+00,3.0e+00,5.0e+00,5.0e+00")
    assert mot.recognises(file)
    assert lefts(mot.read(file), "a") == {0: [2]}


def test_cvat_interpolates_stops_at_outside_and_holds_the_last_keyframe(tmp_path):
    shapes = box(6, 50) + box(1, 0) + box(4, 30, outside=1)
    text = document(task("mine", 8, "<source>a--b.mp4</source>"), f'<track id="0" label="x">{shapes}</track>')
    result = cvat.read(write(tmp_path / "annotations.xml", text))
    assert lefts(result, "a--b.mp4") == {0: [], 1: [0], 2: [10], 3: [20], 4: [], 5: [], 6: [50], 7: [50]}


def test_a_cvat_job_covers_only_its_own_frames(tmp_path):
    job = "<job><mode>interpolation</mode><start_frame>4</start_frame><stop_frame>8</stop_frame>"
    text = document(job + "<frame_filter>step=2</frame_filter></job>", f"<track>{box(6, 5)}</track>")
    result = cvat.read(write(tmp_path / "cat--a.mp4@all" / "annotations.xml", text))
    assert lefts(result, "cat/a.mp4") == {4: [], 6: [5], 8: [5]}


def test_frames_of_a_cvat_project_run_on_through_each_subset(tmp_path):
    subsets = {1: "train", 2: "train", 3: "val"}
    tasks = "".join(
        task(f"{n}.mp4@all.mp4", 2, f"<id>{n}</id><subset>{it}</subset>") for n, it in subsets.items()
    )
    tracks = "".join(
        f'<track task_id="{n}">{box(frame, n)}</track>' for n, frame in {1: 1, 2: 3, 3: 1}.items()
    )
    result = cvat.read(
        write(tmp_path / "a.xml", document(f"<project><tasks>{tasks}</tasks></project>", tracks))
    )
    assert [lefts(result, f"{n}.mp4") for n in subsets] == [{0: [], 1: [n]} for n in subsets]


def test_cvat_for_images_gives_the_upright_box_around_any_region(tmp_path):
    shapes = box(0, 20, extra='rotation="90"') + '<polygon points="1,9;5,2;7,4"/><tag label="day"/>'
    shapes += '<ellipse cx="9" cy="9" rx="2" ry="1"/><mask left="1" top="2" width="3" height="4"/>'
    images = f'<image id="0" name="a.mp4@000012.jpg">{shapes}</image><image id="1" name="b.jpg"/>'
    result = cvat.read(write(tmp_path / "a.xml", document("<task><size>2</size></task>", images)))
    assert_allclose(
        boxes_of(result)["a.mp4", 12], [[15, 5, 35, 15], [1, 2, 7, 9], [7, 8, 11, 10], [1, 2, 4, 6]]
    )
    assert result.empty == {"b.jpg": {0}}


def test_an_export_and_its_correction_in_one_folder_are_not_mixed(tmp_path):
    for name in ("old.xml", "new.xml"):
        write(tmp_path / name, document(task("a.mp4@all", 2), f"<track>{box(0, 0)}</track>"))
    with pytest.raises(FormatError, match=r"frame 0 of a\.mp4 is annotated a second time"):
        cvat.read(tmp_path)


def test_each_reader_recognises_its_own_files_and_folders_only(tmp_path):
    own = {
        coco: write(tmp_path / "coco" / "annotations" / "instances_val.json", coco_text()),
        mot: write(tmp_path / "mot" / "gt" / "gt.txt", ""),
        cvat: write(tmp_path / "cvat" / "annotations" / "a.xml", document("", "")),
        "voc": write(tmp_path / "voc" / "Annotations" / "a.xml", "<annotation/>").parent / "notes.txt",
        "run": write(tmp_path / "run" / "review" / "run.json", coco_text()),
    }
    write(own["voc"], "video,frame,x1,y1,x2,y2\n")
    for reader in (coco, mot, cvat):
        for owner, file in own.items():
            assert reader.recognises(file) == reader.recognises(file.parents[1]) == (owner is reader)


@pytest.mark.parametrize(
    ("reader", "text", "fault"),
    [
        (coco, "{", "line 1"),
        (coco, "[]", "not an object"),
        (coco, "[" * 100_000, "recursion"),
        (coco, '{"images": []}', "'annotations' is missing"),
        (coco, coco_text({"bbox": [1, 2, 3]}), "bbox"),
        (coco, coco_text({"bbox": [1, 2, float("nan"), 4]}), "nan is not a number"),
        (coco, coco_text({"bbox": [1, 2, -3, 4]}), "negative"),
        (coco, coco_text({"image_id": 9}), "image 9"),
        (mot, "1,1,2,2,5,5\n0,1,2,2,5,5", "line 2, '0' is not a frame number from 1"),
        (mot, "1,1,2,2", "line 1, a row needs"),
        (mot, "1;1;2,5;2,5;5,5;5,5;0,9", "line 1"),
        (mot, "1e12,1,2,2,5,5", "10,000,000"),
        (cvat, "<annotations>", "line 1"),
        (cvat, "<annotation/>", "not <annotations>"),
        (cvat, document(task("a", 10**12), ""), "10,000,000"),
        (cvat, document(task("a", 3), f"<track>{box(3, 0)}</track>"), "frame 3 is not among"),
        (cvat, document(task("a", 3), f"<track>{box(0, 0, 'true')}</track>"), "not 0 or 1"),
        (cvat, document(task("a", 3), '<track><box frame="0"/></track>'), "'xtl' is missing"),
    ],
    ids=lambda value: getattr(value, "__name__", None) or value[:20],
)
def test_a_malformed_file_is_named_with_its_fault(tmp_path, reader, text, fault):
    with pytest.raises(FormatError, match=f"bad-file.*{fault}"):
        reader.read(write(tmp_path / "bad-file", text))
