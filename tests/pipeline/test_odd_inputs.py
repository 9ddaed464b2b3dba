import cv2
import numpy as np
import pytest
from pipeline.scenes import ball_box, follows, lawn, save, save_ball, scene
from video.footage import save_frames

from cotube.boxes import iou
from cotube.errors import CotubeError, UsageError
from cotube.jobs import detect, extract_chunk, link, match

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def scaled(size):
    return [cv2.resize(scene(frame), size) for frame in range(5)]


def noise(shape):
    return list(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8))


ODD = {
    "one frame": [scene(0)],
    "two frames": [scene(0), scene(1)],
    "2 x 2": noise((3, 2, 2)),
    "16 x 16": scaled((16, 16)),
    "wide": scaled((2000, 8)),
    "tall": scaled((8, 2000)),
    "black": [np.zeros((48, 64, 3), np.uint8)] * 5,
    "noise": noise((5, 48, 64)),
}


def assert_sound(result):
    videos = {video.name: video for video in result.videos}
    assert {name: video.error for name, video in videos.items()} == dict.fromkeys(videos)
    for tube in result.tubes:
        video = videos[tube.video]
        assert tube.frames.max() < video.frame_count
        assert (tube.boxes[:, :2] >= 0).all()
        assert (tube.boxes[:, :2] < tube.boxes[:, 2:]).all()
        assert (tube.boxes[:, 2:] <= (video.width, video.height)).all()
        assert ((tube.scores >= 0) & (tube.scores < 1)).all()


@pytest.mark.parametrize("name", ODD)
def test_an_odd_video_alone_gives_sound_boxes_or_none(localize, tmp_path, name):
    result, _, _ = localize(save(tmp_path / "odd.mp4", ODD[name]))
    assert_sound(result)
    assert result.videos[0].frame_count == len(ODD[name])
    if name in ("one frame", "two frames"):
        assert follows(result, "odd.mp4", ball_box, range(len(ODD[name])))
    if name == "black":
        assert not result.tubes


@pytest.mark.parametrize("options", [{}, {"label": "ball", "all_instances": False}])
def test_odd_videos_do_not_spoil_a_plain_one(localize, tmp_path, options):
    for name, frames in ODD.items():
        save(tmp_path / f"{name}.mp4", frames[:3])
    save_frames(tmp_path / "one pixel", noise((2, 1, 1)))
    save_ball(tmp_path / "plain.mp4")
    result, _, _ = localize(tmp_path, **options)
    assert_sound(result)
    assert follows(result, "plain.mp4", ball_box, range(10))


@pytest.mark.parametrize("lost", [0, 3])
def test_a_lost_image_keeps_its_number_and_has_no_row(localize, tmp_path, lost):
    folder = save_frames(tmp_path / "frames", [scene(frame) for frame in range(6)])
    (folder / f"{lost}.png").write_bytes(b"")
    result, _, _ = localize(folder)
    assert (result.videos[0].status, result.videos[0].frame_count) == ("partial", 6)
    assert list(result.boxes_by_frame("frames")) == [frame for frame in range(6) if frame != lost]


@pytest.mark.parametrize(
    ("module", "name", "is_hit"),
    [
        (extract_chunk, "describe", lambda scanned, *_: len(scanned.times) == 3),
        (detect, "_detect", lambda _, place, *__: place.stop == 3),
        (link, "tracks_of", lambda job: len(job.video.times) == 3),
    ],
    ids=["extract", "detect", "link"],
)
def test_an_unexpected_error_costs_one_video_until_it_is_cured(
    localize, tmp_path, monkeypatch, module, name, is_hit
):
    save_ball(tmp_path / "clips" / "a.mp4", length=2)
    save_ball(tmp_path / "clips" / "b.mp4", length=3)
    original = getattr(module, name)
    with monkeypatch.context() as patch:
        patch.setattr(
            module, name, lambda *given: cv2.resize(None, None) if is_hit(*given) else original(*given)
        )
        result, _, _ = localize(tmp_path / "clips", tmp_path / "out")
    assert [video.status for video in result.videos] == ["ok", "failed"]
    assert "Unexpected error at test_odd_inputs.py" in result.videos[1].error
    assert "cv2.error" in result.videos[1].error
    assert list(result.tubes_by_video) == ["a.mp4"]
    assert list(localize(tmp_path / "clips", tmp_path / "out")[0].tubes_by_video) == ["a.mp4", "b.mp4"]


def test_an_unexpected_error_between_videos_is_one_message(localize, tmp_path, monkeypatch):
    monkeypatch.setattr(match, "match_segments", lambda *_: 1 / 0)
    with pytest.raises(CotubeError, match=r"several videos.*ZeroDivisionError"):
        localize(save_ball(tmp_path / "a.mp4", length=2))


def test_a_wrong_cue_is_the_callers_fault_and_no_videos(localize, tmp_path):
    with pytest.raises(UsageError, match="'red' must return"):
        localize(save_ball(tmp_path / "a.mp4", length=2), cues={"red": lambda image: image})


@pytest.mark.parametrize("preset", ["default", "fast"])
def test_an_object_that_rests_and_then_jumps_keeps_its_box_while_it_rests(localize, tmp_path, preset):
    """As in a time lapse: the ball is put down, moved and taken away, each between two frames."""
    frames = [lawn(0)] * 30 + [scene(0)] * 100 + [scene(45)] * 100 + [lawn(0)] * 50
    result, _, _ = localize(
        save(tmp_path / "lapse.mp4", frames), tmp_path / "out", preset=preset, config=None
    )
    found = result.boxes_by_frame("lapse.mp4")
    assert set(range(32, 230)) <= found.keys() <= set(range(30, 232))
    for number in [*range(32, 130), *range(132, 230)]:
        assert iou(found[number], ball_box(0 if number < 130 else 45)).max() > 0.7
