import cv2
import numpy as np
import pytest

from cotube.method.discovery.kinds import other_kinds
from cotube.method.discovery.recordings import Ends, recordings_and_cameras
from cotube.video.lenses import round_picture, without_rim
from cotube.video.shots import changed_pixels


def view(seed, pan=0, x=None):
    ground = cv2.GaussianBlur(np.random.default_rng(seed).uniform(-150, 400, (48, 400)), (0, 0), 1.2)
    image = ground[:, pan : pan + 80].clip(30, 220).astype(np.uint8)
    if x is not None:
        image[20:28, x : x + 8] = 255
    return image


def clip(content, first, before_last, last):
    return Ends(content, first, last, changed_pixels(before_last, last))


def grouped(*videos):
    return [own.tolist() for own in recordings_and_cameras(videos)]


def test_copies_are_one_recording_and_other_scenes_are_not():
    one, other = (
        clip(name, view(seed), view(seed, 49), view(seed, 50)) for name, seed in (("a", 1), ("b", 2))
    )
    assert grouped(one, other, one) == [[0, 1, 0], [0, 1, 0]]


def test_chapters_of_a_pan_are_one_recording():
    chapters = [clip(str(at), view(1, at), view(1, at + 98), view(1, at + 99)) for at in (0, 100, 200)]
    assert grouped(*chapters)[0] == [0, 0, 0]


def test_clips_of_a_fixed_camera_share_it_but_are_recordings_of_their_own():
    visits = [clip(name, view(1, x=5), view(1, x=59), view(1, x=60)) for name in "ab"]
    assert grouped(*visits) == [[0, 1], [0, 0]]


def test_black_frames_are_no_shared_view():
    black = np.zeros((48, 80), np.uint8)
    assert grouped(clip("a", black, view(1), view(1)), clip("b", black, view(2), view(2)))[1] == [0, 1]


@pytest.mark.parametrize(
    ("kinds", "odd"),
    [("aaab", "...x"), ("aaabc", "...xx"), ("aab", "..."), ("aaabbb", "......"), ("abcd", "....")],
)
def test_only_a_majority_of_three_or_more_makes_another_kind_odd(kinds, odd):
    embeddings = np.eye(4, dtype=np.float32)[["abcd".index(kind) for kind in kinds]]
    assert other_kinds(embeddings, np.arange(len(kinds))).tolist() == [mark == "x" for mark in odd]


@pytest.mark.parametrize(("radius", "is_lens"), [(70, True), (90, True), (30, False)])
def test_a_round_picture_is_told_from_a_round_object_in_the_dark(radius, is_lens):
    image = cv2.circle(np.zeros((144, 256), np.uint8), (128, 72), radius, 120, -1)
    disc = round_picture([image])
    assert (disc is not None) == is_lens
    assert not is_lens or np.abs(without_rim(image, disc) - 120.0).max() <= 1


def test_other_scenes_through_one_round_lens_are_other_views():
    disc = cv2.circle(np.zeros((48, 80), np.uint8), (40, 24), 24, 1, -1)
    pictures = [(view(seed) // 8 + 150) * disc for seed in (1, 2, 1)]
    assert grouped(*(clip(str(index), *[one] * 3) for index, one in enumerate(pictures)))[1] == [0, 1, 0]
