"""Lists of files, trials, and parts of a video."""

import math
from datetime import timedelta

import numpy as np
import pytest
from pipeline.running import entries, table
from pipeline.scenes import save_ball

import cotube
from cotube import intake
from cotube.errors import UsageError
from cotube.formats.hints import stored_hints
from cotube.types import Scope, Source


@pytest.mark.parametrize(
    ("time", "seconds"),
    [
        ("90", 90),
        (" 1.5 ", 1.5),
        ("1:30", 90),
        ("90:00", 5400),
        ("2:03:04.25", 7384.25),
        (np.float32(2.5), 2.5),
        (timedelta(minutes=2), 120),
    ],
)
def test_a_time_is_seconds_or_a_clock_s(time, seconds):
    assert intake.scope_of(time, None, None) == Scope(start=seconds)


@pytest.mark.parametrize(
    "time", ["", "-1", -1, "1:5", "1:75", "1:75:00", "1,5", "1:00:00:00", "nan", math.nan, True]
)
def test_a_time_that_needs_a_guess_is_refused(time):
    with pytest.raises(UsageError, match="H:MM:SS"):
        intake.scope_of(None, time, None)


def test_a_region_is_four_edges():
    for region in "10, 20,110.5,90", (10, 20, 110.5, 90), np.array([10, 20, 110.5, 90]):
        assert intake.scope_of(None, None, region).region == (10, 20, 110.5, 90)
    for region in "a,b,c,d", 5, (0, 0, math.inf, 9), (0, 0, math.nan, 9), (-1, 0, 9, 9):
        with pytest.raises(UsageError, match="--region"):
            intake.scope_of(None, None, region)


def test_a_larger_sample_has_the_smaller_one_and_hinted_videos_come_first(tmp_path):
    sources = [
        Source(f"{label}{number}", label, tmp_path / f"{label}{number}")
        for label in "ab"
        for number in range(9)
    ]
    for source in sources:
        source.path.write_text(source.name)
    inputs = intake.Inputs.of(sources)
    small, large = inputs.sample(2, ()), inputs.sample(3, ())
    assert ([one.label for one in small], set(small) < set(large)) == (["a", "a", "b", "b"], True)
    other = next(one for one in sources if one not in large)
    assert other in inputs.sample(1, [other.name])
    assert inputs.sample(None, ()) == inputs.sample(99, ()) == sources


def test_a_trial_and_the_full_run_share_their_work_and_hints(localize, clips, out, expected):
    before = entries(out)
    (out / "hints.csv").write_text("video,frame,x1,y1,x2,y2\nball/a.mp4,99,,,,\nball/b.mp4,99,,,,\n")
    result, _, messages = localize(clips, out, sample=1)
    assert [video.label for video in result.videos] == ["ball", "toy"]
    assert "sample = 1 (was not set)" in messages
    assert "not in CLIPS" not in messages
    assert before.keys() <= entries(out).keys()
    assert len(stored_hints(out).empty) == 2
    assert (localize(clips, out)[1], table(out)) == ({}, expected)


def test_a_listed_file_is_boxed_within_its_part_and_updated_alike(localize, tmp_path):
    listed, out = [save_ball(tmp_path / "clips" / "a.mp4", length=8)], tmp_path / "out"
    save_ball(tmp_path / "clips" / "other.mp4", 1, length=2)
    result, _, _ = localize(listed, out, start="0:00.08", end=0.2, region=(8, 30, 120, 120), count=1)
    (video,), (tube,) = result.videos, result.tubes
    assert (video.name, video.frame_count, video.analysed) == ("a.mp4", 8, (2, 5))
    assert (tube.frames.tolist(), video.region) == ([2, 3, 4], (8, 30, 120, 120))
    assert ((tube.boxes[:, :2] >= (8, 30)) & (tube.boxes[:, 2:] <= 120)).all()
    before = table(out), entries(out).keys()
    assert cotube.update(out, device="cpu").videos == result.videos
    assert (table(out), entries(out).keys()) == before

    with pytest.raises(UsageError, match="No video has a frame between --start and --end"):
        localize(listed, out, start=60)
    assert table(out) == before[0]
