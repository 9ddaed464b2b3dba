import cv2
import numpy as np
import pytest

from cotube.boxes import iou, mask_box
from cotube.method.cues.change import Background, aligned_change, steadiness

GROUND = cv2.GaussianBlur(np.random.default_rng(0).uniform(-150, 350, (180, 420, 3)), (0, 0), 2)


def frame(number, pan=0, gain=1.0):
    """An object of 8 pixels that moves by 12 a frame."""
    image = GROUND[:, pan * number :][:, :320].copy()
    image[80:88, 20 + 12 * number :][:, :8] = 220
    return (image * gain).clip(0, 255).astype(np.uint8)


def on_the_object(change, number):
    x = 20 + 12 * number
    return iou(mask_box(change > 0.5) * [320, 180, 320, 180], np.array([x, 80, x + 8, 88])) > 0.6


@pytest.mark.parametrize("gain", [1.0, 0.6])
def test_a_small_object_stands_out_from_the_background_in_any_light(gain):
    assert on_the_object(Background.of([*map(frame, range(9))]).change(frame(4, gain=gain)), 4)


def test_it_stands_out_under_a_pan_once_the_neighbours_are_aligned():
    assert on_the_object(aligned_change(frame(4, 5), [frame(n, 5) for n in (2, 3, 5, 6)]), 4)


def test_a_fixed_camera_is_steady_and_a_pan_is_not():
    assert steadiness([frame(n)[..., 1] for n in range(9)]) > 0.9
    assert steadiness([frame(n, 3)[..., 1] for n in range(9)]) < 0.1
