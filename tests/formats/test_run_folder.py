import csv
import json
import shutil
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cotube
from cotube.errors import FormatError, UsageError
from cotube.formats.run import read_run, write_run
from cotube.types import Result, Tube, Video

VERSION_1 = Path(__file__).parent / "run_version_1"


def tube(video, frames, *, track=0, label="otter", box=(212.4, 88, 431.9, 301.5), score=0.93):
    boxes, scores = np.float32([box] * len(frames)), np.float32([score] * len(frames))
    return Tube(video, label, track, np.array(frames), np.array(frames) / 25, boxes, scores, str(track))


RUN = Result(
    tubes=(
        tube("otter/a.mp4", [0, 2]),
        tube("otter/a.mp4", [0, 1], track=1, box=(1.2345, 2, 3, 4), score=1),
        replace(tube("é", [0], label=""), times=np.array([np.nan])),
    ),
    empty={"otter/a.mp4": frozenset({5})},
    rejected=frozenset({"otter/b.mp4"}),
    videos=(
        Video(
            name="otter/a.mp4",
            label="otter",
            width=640,
            height=480,
            frame_count=9,
            fps=25.0,
            shots=((0, 4), (4, 9)),
            second_instance=((1, 2),),
            other_objects={"cat": ((2, 4),)},
            status="partial",
            error="Cut short.",
        ),
        Video(name="otter/b.mp4", label="otter", status="rejected"),
        Video(name="é", width=8, height=8, frame_count=1, shots=((0, 1),)),
    ),
    groups=(("é",),),
    clips=Path("clips"),
    stills=True,
    settings={"preset": "fast", "linking": {"smoothness": 5.0}},
    versions={"cotube": "0.1.0"},
)


def assert_same(found, expected):
    for field in fields(Result):
        if field.name not in ("tubes", "out"):
            assert getattr(found, field.name) == getattr(expected, field.name)
    np.testing.assert_equal([vars(t) for t in found.tubes], [vars(t) for t in expected.tubes])


def test_every_field_comes_back(tmp_path):
    write_run(RUN, tmp_path)
    for path in (tmp_path, tmp_path / "boxes.csv", tmp_path / "run.json"):
        assert_same(cotube.load(path), RUN)
        assert cotube.load(path).out == tmp_path
    assert sorted(path.name for path in tmp_path.iterdir()) == ["boxes.csv", "run.json"]


def test_all_that_is_known_of_a_video_comes_back_from_one_short_line(tmp_path):
    video = replace(
        RUN.videos[0],
        signature="0-abc",
        analysed=(2, 7),
        region=(0.0, 10.5, 320.0, 240.0),
        recording="otter/a.mp4",
        camera="otter/a.mp4",
        other_kind=True,
        complete=tuple((frame, frame % 20 / 20) for frame in range(5000)),
        doubtful_joins=((3, 0), (3, 1)),
    )
    assert [field.name for field in fields(Video) if getattr(video, field.name) == field.default] == []
    write_run(replace(RUN, videos=(video,)), tmp_path)
    assert read_run(tmp_path).videos == (video,)
    assert (tmp_path / "run.json").stat().st_size < 13 * 5000


def project(folder, clips="clips", out="results/out"):
    (folder / clips / "otter").mkdir(parents=True)
    (folder / clips / "otter" / "a.mp4").write_text("footage")
    (folder / "model.safetensors").touch()
    write_run(
        replace(RUN, clips=folder / clips, settings={"model": str(folder / "model.safetensors")}),
        folder / out,
    )


@pytest.mark.parametrize("transfer", [shutil.move, shutil.copytree])
@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize(("clips", "out"), [("clips", "out"), ("data/clips", "runs/1"), (".", "out")])
def test_a_project_in_a_new_place_reads_its_own_footage(tmp_path, transfer, released, clips, out):
    project(tmp_path / "old", clips, out)
    if released:  # cotube 0.1.0 stored the full path alone.
        record = json.loads((tmp_path / "old" / out / "run.json").read_bytes())
        del record["from_out"]
        (tmp_path / "old" / out / "run.json").write_text(json.dumps(record))
    assert read_run(tmp_path / "old" / out).clips == tmp_path / "old" / clips
    transfer(tmp_path / "old", tmp_path / "new")
    result = read_run(tmp_path / "new" / out)
    assert result.clips == tmp_path / "new" / clips
    assert released or result.settings["model"] == str(tmp_path / "new" / "model.safetensors")


def test_an_out_that_moves_alone_keeps_its_footage(tmp_path):
    project(tmp_path / "old", out="out")
    (tmp_path / "new" / "clips" / "other").mkdir(parents=True)
    shutil.move(tmp_path / "old" / "out", tmp_path / "new" / "out")
    assert read_run(tmp_path / "new" / "out").clips == tmp_path / "old" / "clips"


def test_a_project_from_windows_finds_its_footage(tmp_path):
    project(tmp_path, out="out")
    record = json.loads((tmp_path / "out" / "run.json").read_bytes()) | {"clips": r"D:\field\clips"}
    for ways in record["from_out"], {}:
        (tmp_path / "out" / "run.json").write_text(json.dumps(record | {"from_out": ways}))
        assert read_run(tmp_path / "out").clips == tmp_path / "clips"


def test_a_stored_version_1_run_still_opens():
    assert_same(read_run(VERSION_1), RUN)


def test_rows_are_sorted_and_rounded_but_hints_stay_exact(tmp_path):
    tubes = (
        tube("b", [0], box=(-0.01, 2.26, 3, 4), score=0.12345),
        tube("a", [2], track=1, box=(1.2345, 2, 3, 4), score=1),
        tube("a", [2, 10]),
    )
    write_run(Result(tubes=tubes), tmp_path)
    assert (tmp_path / "boxes.csv").read_bytes().decode().split("\n") == [
        "video,label,frame,time,track,x1,y1,x2,y2,score",
        "a,otter,2,0.080,0,212.4,88.0,431.9,301.5,0.93",
        "a,otter,2,0.080,1,1.2345,2.0,3.0,4.0,1.0",
        "a,otter,10,0.400,0,212.4,88.0,431.9,301.5,0.93",
        "b,otter,0,0.000,0,0.0,2.3,3.0,4.0,0.123",
        "",
    ]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(name=st.text("'=+-@\t\r\n\";, \\aé鹿\udce9", min_size=1, max_size=5))
def test_any_name_comes_back_and_is_never_a_formula(tmp_path_factory, name):
    out = tmp_path_factory.mktemp("run")
    result = Result(tubes=(tube(name, [0], label=name),), videos=(Video(name=name, label=name),))
    write_run(result, out)
    assert_same(read_run(out), result)
    with (out / "boxes.csv").open(encoding="utf-8", newline="") as file:
        (row,) = csv.DictReader(file)
    assert row["video"] == row["label"]
    assert row["video"][0] not in "=+-@\t\r"


@pytest.mark.parametrize("first", range(3))
@pytest.mark.parametrize("second", range(4))
def test_interrupted_writes_never_mix_two_runs(tmp_path, monkeypatch, first, second):
    def run_of(name):
        return Result(tubes=(tube(name, [0]),), videos=(Video(name=name),))

    def stopping_after(renames):
        allowed, rename = iter(range(renames)), Path.replace

        def replace(path, target):
            if next(allowed, None) is None:
                raise KeyboardInterrupt
            return rename(path, target)

        return replace

    write_run(run_of("old"), tmp_path)
    for name, renames in (("new", first), ("newer", second)):
        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Path, "replace", stopping_after(renames))
            write_run(run_of(name), tmp_path)
        result = read_run(tmp_path)
        assert result.tubes[0].video == result.videos[0].name


def test_an_edited_boxes_file_is_read_as_it_stands(tmp_path):
    write_run(RUN, tmp_path)
    boxes = tmp_path / "boxes.csv"
    boxes.write_bytes(boxes.read_bytes().replace(b"212.4", b"200").replace(b",", b";"))
    assert read_run(tmp_path).tubes[0].boxes[0, 0] == 200


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps({"format_version": 2}), "version 2.*Upgrade"),
        (json.dumps({"format_version": 1}), "is missing"),
        ('{"format_ver', "damaged"),
        ("[]", "damaged"),
    ],
)
def test_a_record_that_cannot_be_read_is_explained(tmp_path, text, cause):
    write_run(RUN, tmp_path)
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(FormatError, match=cause):
        read_run(tmp_path)


def test_a_folder_without_a_run_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match=r"no run\.json"):
        read_run(tmp_path)
