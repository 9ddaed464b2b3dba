from itertools import islice

import cv2
import numpy as np
import pytest

from cotube.demo import scene
from cotube.video.resampling import WHOLE, resample
from cotube.video.shots import THUMBNAIL, has_changed, is_cut


def thumbnail(grey):
    return resample(grey, WHOLE, THUMBNAIL)


def greys(name, count):
    return [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image, _ in islice(scene(name), count)]


@pytest.fixture(scope="module")
def meadow():
    return greys("balloon/meadow.mp4", 2)


def test_sensor_noise_is_no_change(meadow):
    noisy = np.uint8(np.clip(np.random.default_rng(0).normal(meadow[0], 8), 0, 255))
    assert not has_changed(thumbnail(meadow[0]), thumbnail(noisy))


def test_a_small_visitor_is_a_change_and_no_cut(meadow):
    visited = meadow[0].copy()
    visited[100:110, 500:510] = 0
    assert has_changed(thumbnail(meadow[0]), thumbnail(visited))
    assert not is_cut(thumbnail(meadow[0]), thumbnail(visited))


def test_neighbouring_frames_are_no_cut(meadow):
    assert not is_cut(*map(thumbnail, meadow))


def test_a_whip_pan_is_no_cut(meadow):
    assert not is_cut(thumbnail(meadow[0][:, :-48]), thumbnail(meadow[0][:, 48:]))


def test_a_change_of_exposure_is_no_cut(meadow):
    assert not is_cut(thumbnail(meadow[0]), thumbnail(meadow[1] // 2))


def test_a_fade_between_blank_frames_is_no_cut():
    assert not is_cut(*(thumbnail(np.full((90, 160), level, np.uint8)) for level in (0, 30)))


def test_another_scene_or_a_black_frame_is_a_cut(meadow):
    assert is_cut(thumbnail(meadow[0]), thumbnail(greys("fish/shallows.mp4", 1)[0]))
    assert is_cut(thumbnail(meadow[0]), thumbnail(0 * meadow[0]))
