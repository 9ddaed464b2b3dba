import json
import os
import shutil
import tomllib

import pytest
from pipeline.running import contents, entries, run, table, watched
from pipeline.scenes import CHEAP, ball_box, follows, save, save_ball, scene

import cotube
from cotube.errors import CotubeError
from cotube.runtime import pool
from cotube.runtime.cache import Cache
from cotube.runtime.processes import Processes


def test_the_reference_run_boxes_the_ball_on_every_frame(reference):
    result = cotube.load(reference)
    assert [tube.video for tube in result.tubes] == ["ball/a.mp4", "ball/b.mp4", "toy/c.mp4"]
    assert all(follows(result, video.name, ball_box, range(10)) for video in result.videos)


def test_the_same_run_again_does_no_work_and_starts_no_process(clips, out, cheap, expected, monkeypatch):
    monkeypatch.delattr(Processes, "_start")
    before = contents(out)
    _, steps, _ = watched(clips, out, config=cheap, device="cpu")
    assert (steps, contents(out), table(out)) == ({}, before, expected)


def test_more_workers_give_the_same_boxes(clips, cheap, expected, tmp_path):
    assert run(clips, "-o", tmp_path, "--config", cheap, "--workers", 3, "--device", "cpu").returncode == 0
    assert table(tmp_path) == expected


@pytest.mark.parametrize("threads", [1, 3])
def test_any_number_of_threads_gives_the_same_boxes(
    localize, clips, expected, tmp_path, monkeypatch, threads
):
    monkeypatch.setattr(pool, "cores", lambda: threads)
    localize(clips, tmp_path)
    assert table(tmp_path) == expected


@pytest.mark.parametrize(
    ("section", "change", "redone"),
    [
        ("detector", {"spacing": 8}, ["Detecting", "Linking"]),
        ("detector", {"crops": 10}, ["Learning", "Detecting", "Linking"]),
        ("hierarchy", {"neighbours": 0}, ["Matching", "Discovering", "Learning", "Detecting", "Linking"]),
        (
            "keyframes",
            {"spacing": 4},
            ["Extracting", "Matching", "Discovering", "Learning", "Detecting", "Linking"],
        ),
    ],
)
def test_a_setting_redoes_its_step_and_those_after(localize, clips, out, tmp_path, section, change, redone):
    config = tomllib.loads(CHEAP)
    config[section] = config.get(section, {}) | change
    _, steps, _ = localize(clips, out, config=config)
    assert list(steps) == redone
    localize(clips, tmp_path / "fresh", config=config)
    assert table(out) == table(tmp_path / "fresh")
    assert change.items() <= json.loads((out / "run.json").read_text())["settings"][section].items()


def test_adding_and_removing_a_video_leaves_the_others_first_phase_alone(localize, tmp_path):
    clips, out = tmp_path / "clips", tmp_path / "out"
    save_ball(clips / "ball" / "a.mp4", 1, length=2)
    save_ball(clips / "toy" / "b.mp4", 2, length=3)
    localize(clips, out)
    before = table(out), set(entries(out))
    added = save_ball(clips / "ball" / "c.mp4", 3, length=4)
    _, steps, _ = localize(clips, out)
    assert steps == {
        "Opening": 1,
        "Extracting": 4,
        "Matching": 2,
        "Discovering": 2,
        "Learning": 1,
        "Detecting": 2 + 4,
        "Linking": 2,
    }
    added.unlink()
    assert "Extracting" not in localize(clips, out)[1]
    assert (table(out), set(entries(out))) == before


def test_a_video_that_changes_behind_the_same_date_is_read_again(localize, tmp_path):
    clip = save_ball(tmp_path / "a.mp4", length=2)
    localize(clip, tmp_path / "out")
    status = clip.stat()
    save(clip, [scene(frame)[:, ::-1].copy() for frame in range(3)])
    os.utime(clip, ns=(status.st_atime_ns, status.st_mtime_ns))
    result, _, _ = localize(clip, tmp_path / "out")
    assert result.videos[0].frame_count == 3
    assert result.tubes[0].boxes[0, 0] > ball_box(0)[2]


def flip_last_byte(data):
    return data[:-1] + bytes([data[-1] ^ 0xFF])


def flip_throughout(data):
    """Damage the arrays and spare the index, so that the entry looks whole until it is read."""
    start = data.index(b"\n", data.index(b"\n") + 1) + 1
    return data[:start] + bytes(byte ^ 1 for byte in data[start:])


@pytest.mark.parametrize("damage", [flip_last_byte, flip_throughout, lambda data: data[: len(data) // 2]])
def test_each_kind_of_damaged_entry_is_rebuilt(localize, tmp_path, damage):
    clip, whole = save_ball(tmp_path / "a.mp4", length=2), tmp_path / "whole"
    (tmp_path / "hint.csv").write_text("video,frame,x1,y1,x2,y2\na.mp4,0,30,52,74,96\n")
    localize(clip, whole, hints=tmp_path / "hint.csv")
    names = sorted(entries(whole), key=entries(whole).get)
    assert len(names) >= 8
    for index, name in enumerate(names):
        out = shutil.copytree(whole, tmp_path / name)
        (out / "cache" / name).write_bytes(damage((out / "cache" / name).read_bytes()))
        for later in names[index + 1 :]:  # Or nothing would need it.
            (out / "cache" / later).unlink()
        localize(clip, out)
        assert table(out) == table(whole)


def test_a_cache_that_is_damaged_throughout_is_rebuilt_in_one_more_round(localize, clips, out, expected):
    for path in (out / "cache").iterdir():
        path.write_bytes(flip_throughout(path.read_bytes()))
    _, _, messages = localize(clips, out)
    assert (messages.count("The cache is damaged"), table(out)) == (1, expected)


def test_a_disk_that_loses_everything_ends_the_run(localize, clips, tmp_path, monkeypatch):
    monkeypatch.setattr(Cache, "put", lambda *_: None)
    with pytest.raises(CotubeError, match="keep being lost"):
        localize(clips, tmp_path)
