from collections import defaultdict

import numpy as np
import pytest
import yaml
from exporting.small_runs import moving

from cotube.exporting import export
from cotube.exporting.split import split
from cotube.formats.exchange import Picture
from cotube.formats.file_names import identify
from cotube.types import Video


def parts(videos, share=0.2, given=None):
    box = np.ones((1, 4), np.float32)
    pictures = [
        Picture(video=it.name, stem="", frame=0, size=(1, 1), boxes=box, labels=(it.label,)) for it in videos
    ]
    placed, notes = split(pictures, videos, given or {}, share)
    return {picture.video: picture.part for picture in placed}, " ".join(notes)


@pytest.mark.parametrize("seed", range(60))
def test_a_recording_is_never_divided_and_every_class_is_trained_on(seed):
    random = np.random.default_rng(seed)
    cameras = random.integers(0, 5, 12)
    videos = [
        Video(name=f"{n}.mp4", label=f"class {label}", recording=f"r{it}", camera=f"c{cameras[it]}")
        for n, (label, it) in enumerate(random.integers(0, (3, 12), (random.integers(2, 20), 2)))
    ]
    placed, _ = parts(videos, random.uniform(0.05, 0.9))
    by_recording, by_label = defaultdict(set), defaultdict(set)
    for video in videos:
        by_recording[video.recording].add(placed[video.name])
        by_label[video.label].add(placed[video.name])
    assert all(len(own) == 1 for own in by_recording.values())
    assert all("train" in own for own in by_label.values())


@pytest.mark.parametrize("share", [0.01, 0.2, 0.9])
@pytest.mark.parametrize("count", [2, 3, 30])
def test_two_or_more_recordings_always_give_both_parts(count, share):
    assert set(parts([Video(name=f"{n}.mp4") for n in range(count)], share)[0].values()) == {"train", "val"}


def test_a_copy_is_no_second_recording():
    placed, notes = parts([Video(name=name, label="bear", recording="a") for name in ("a", "a (1)")])
    assert set(placed.values()) == {"train"}
    assert "Too few videos to validate on for bear" in notes


def test_a_camera_stays_whole_unless_it_is_the_only_one_and_the_larger_is_trained_on():
    videos = [Video(name=f"{n}.mp4", camera="pond" if n < 7 else "gate") for n in range(10)]
    assert list(parts(videos)[0].values()) == ["train"] * 7 + ["val"] * 3
    assert set(parts(videos[:7])[0].values()) == {"train", "val"}


def test_adding_videos_moves_none_of_a_large_set():
    videos = [Video(name=f"otter/{n}.mp4") for n in range(400)]
    before, _ = parts(videos[:200])
    assert 20 < list(before.values()).count("val") < 60
    assert before.items() <= parts(videos)[0].items()


def test_a_copy_follows_the_users_split_and_a_leak_in_that_is_named():
    videos = [Video(name=name, recording="a") for name in ("val/a", "new/a", "train/a")]
    assert parts(videos[:2], given={"val/a": "val"})[0]["new/a"] == "val"
    assert "different parts: train/a, val/a" in parts(videos, given={"val/a": "val", "train/a": "train"})[1]


def test_the_users_folders_are_the_split(run):
    expected = {
        "train/cat/a.mp4": "train",
        "train/cat/b.mp4": "train",
        "Valid/cat/c.mp4": "val",
        "test/cat/d.mp4": "test",
    }
    for name in expected:
        run.add(name, moving([0]), label="cat")
    assert export(run.out, run.dataset, val=0.9).images == {"train": 2, "val": 1, "test": 1}
    assert {identify(it.name)[0]: it.parent.name for it in run.dataset.rglob("*.jpg")} == expected
    assert yaml.safe_load((run.dataset / "data.yaml").read_text())["test"] == "images/test"


def test_a_class_may_be_called_train(run):
    for name in ("train/a.mp4", "train/b.mp4", "bus/a.mp4", "bus/b.mp4"):
        run.add(name, moving([0]))
    assert export(run.out, run.dataset).images == {"train": 2, "val": 2}
