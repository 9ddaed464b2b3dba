"""The default method with no hint, on footage that is drawn here. Smaller grids keep it quick."""

import shutil

import cv2
import numpy as np
import pytest
from pipeline.scenes import save

from cotube.boxes import iou
from cotube.demo.scenes import SCENES, scene
from cotube.video import write_video

WIDTH, HEIGHT = 256, 160
SMALL = {"keyframes": {"patches": 160}, "detector": {"crops": 40, "patches": 500, "refined": 1}}
"""Settings between the cheapest and the defaults."""


def ground(seed=0, pan=0):
    noise = np.random.default_rng(seed).normal(0, 12, (HEIGHT // 4, WIDTH))
    shade = cv2.resize(noise, (4 * WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)[:, pan : pan + WIDTH, None]
    return np.clip(shade + np.array([90, 130, 70]), 0, 255).astype(np.uint8)


def with_beetles(image, *beetles):
    """Draw ladybirds, each given by its centre and radius."""
    for x, y, radius in np.rint(beetles).astype(int).reshape(-1, 3).tolist():
        cv2.circle(image, (x, y), radius, (215, 35, 25), -1, cv2.LINE_AA)
        cv2.line(image, (x, y - radius), (x, y + radius), (20, 10, 10), 1, cv2.LINE_AA)
        for across, down in (-0.5, -0.3), (0.5, -0.3), (-0.4, 0.45), (0.4, 0.45):
            spot = round(x + across * radius), round(y + down * radius)
            cv2.circle(image, spot, max(radius // 5, 1), (20, 10, 10), -1, cv2.LINE_AA)
    return image


def f1(result, video, beetles_on):
    """Compare a video's boxes with the ladybirds on each of its frames."""
    found, right, total = result.boxes_by_frame(video), 0, 0
    for frame, beetles in enumerate(beetles_on):
        true = np.array([[x - r, y - r, x + r, y + r] for x, y, r in beetles]).reshape(-1, 4)
        own = found.get(frame, np.empty((0, 4)))
        right += np.sum(iou(true[:, None], own).max(axis=1, initial=0) > 0.5)
        total += len(true) + len(own)
    return 2 * right / total


@pytest.fixture
def find(localize, tmp_path):
    return lambda **options: localize(tmp_path / "clips", config=SMALL, label="beetle", **options)[0]


def test_several_small_ones_that_cross_get_a_track_each(find, tmp_path):
    lanes = [(20, 30, 4, 0.4), (236, 62, -4, -0.4), (30, 130, 3, 0), (200, 100, -2, 0.6)]
    beetles = [[(x + dx * t, y + dy * t, 9) for x, y, dx, dy in lanes] for t in range(50)]
    save(tmp_path / "clips/a.mp4", [with_beetles(ground(), *own) for own in beetles])
    result = find(count=4)
    assert f1(result, "a.mp4", beetles) > 0.9
    assert [len(tube.frames) for tube in result.tubes] == [50] * 4
    travels = sorted(np.diff(tube.boxes[[0, -1], 0]).item() for tube in result.tubes)
    np.testing.assert_allclose(travels, sorted(49 * dx for _, _, dx, _ in lanes), atol=6)


def test_every_animal_of_a_time_lapse_and_of_a_burst_of_photos_is_found(find, tmp_path):
    places = {7: (60, 50), 18: (190, 110), 29: (120, 40), 40: (50, 120), 41: (90, 110), 42: (170, 60)}
    beetles = [[(*places[frame], 18)] if frame in places else [] for frame in range(48)]
    save(tmp_path / "clips/lapse.mp4", images := [with_beetles(ground(), *own) for own in beetles])
    (tmp_path / "clips/trap").mkdir()
    for number, image in enumerate(images):
        cv2.imwrite(str(tmp_path / f"clips/trap/{number:03}.png"), image[..., ::-1])
    result = find()
    assert f1(result, "lapse.mp4", beetles) == f1(result, "trap", beetles) == 1


def test_a_visit_of_five_frames_is_found_under_a_pan_a_cloud_and_a_false_frame_rate(find, tmp_path):
    beetles = [[(40 + 5 * (t % 31), 80, 20)] if t < 24 or 51 <= t < 56 else [] for t in range(70)]
    save(tmp_path / "clips/pan.mp4", [with_beetles(ground(1, 3 * t), *own) for t, own in enumerate(beetles)])
    still = [with_beetles(ground(2), *own) for own in beetles]
    clouds = [cv2.convertScaleAbs(image, alpha=0.8 + 0.2 * np.cos(t / 6)) for t, image in enumerate(still)]
    save(tmp_path / "clips/clouds.mp4", clouds)
    write_video(tmp_path / "clips/quick.mp4", [image[::-1].copy() for image in still], 1000)
    result = find()
    for video in "pan.mp4", "clouds.mp4", "quick.mp4":
        assert result.boxes_by_frame(video).keys() >= set(range(51, 56))
        assert f1(result, video, beetles) > 0.85


def test_a_round_picture_a_strobe_and_black_frames_are_not_the_object(find, tmp_path):
    beetles = [[(110 + t, 80, 22)] for t in range(24)]
    images = [with_beetles(ground(3, 3 * t), *own) for t, own in enumerate(beetles)]
    disc = cv2.circle(np.zeros((HEIGHT, WIDTH, 3), np.uint8), (128, 80), 78, (1, 1, 1), -1)
    save(tmp_path / "clips/fisheye.mp4", [image * disc for image in images])
    flashes = [cv2.convertScaleAbs(x, alpha=1.9) if t % 6 == 3 else x * (t > 1) for t, x in enumerate(images)]
    save(tmp_path / "clips/strobe.mp4", flashes)
    result = find()
    assert f1(result, "fisheye.mp4", beetles) > 0.95
    assert f1(result, "strobe.mp4", [[], [], *beetles[2:]]) == 1


def test_a_small_one_beside_a_large_one_has_its_box_and_a_copy_changes_nothing(find, tmp_path):
    beetles = [[(90 + t, 80, 40), (215 - t, 120, 15)] for t in range(20)]
    save(tmp_path / "clips/a.mp4", [with_beetles(ground(4, 3 * t), *own) for t, own in enumerate(beetles)])
    alone = find()
    assert f1(alone, "a.mp4", beetles) > 0.95
    shutil.copyfile(tmp_path / "clips/a.mp4", tmp_path / "clips/a (1).mp4")
    copied = find()
    assert [video.recording for video in copied.videos] == ["a (1).mp4"] * 2
    for name in "a.mp4", "a (1).mp4":
        for one, other in zip(alone.tubes, copied.tubes_by_video[name], strict=True):
            np.testing.assert_array_equal(one.boxes, other.boxes)


def test_what_stands_still_in_every_clip_is_the_object_and_not_a_passing_toy(localize, tmp_path):
    picture, box = next(scene(next(iter(SCENES))))
    for clip in range(3):
        images = [cv2.add(picture, (clip,) * 3) for _ in range(20)]
        for t, image in enumerate(images if clip == 2 else ()):
            cv2.circle(image, (560, 200 + 6 * t), 14, (240, 240, 250), -1)
        save(tmp_path / f"{clip}.mp4", images)
    result = localize(tmp_path, config={"detector": SMALL["detector"]})[0]
    assert [len(tube.frames) for tube in result.tubes] == [20] * 3
    assert all(iou(tube.boxes, box).min() > 0.5 for tube in result.tubes)
