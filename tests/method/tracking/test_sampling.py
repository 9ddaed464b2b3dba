"""Which frames the detector is run on, with a stand-in that boxes whatever is white."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from cotube.boxes import mask_box
from cotube.method.tracking.observations import Observed
from cotube.method.tracking.sampling import Sampler

GROUND = cv2.GaussianBlur(np.random.default_rng(0).uniform(-100, 250, (90, 160)), (0, 0), 1.5).clip(0, 150)
WHOLE = np.float32([0, 0, 160, 90])


class Picture:
    def __init__(self, x):
        self.pixels = GROUND.astype(np.uint8)
        if x is not None:
            self.pixels[30:50, x : x + 20] = 200 + GROUND[:20, :20] / 3

    def grid(self, *_):
        return 160, 90

    def grey(self, *_):
        return self.pixels


def white(number, frame):
    boxes = np.float32([mask_box(mask) * WHOLE[[2, 3, 2, 3]]] if (mask := frame.pixels >= 200).any() else [])
    return Observed.bare(number, boxes.reshape(-1, 4), np.ones(len(boxes), np.float32), 8)


def sampled(places, asked=None):
    def frame_at(number):
        (asked if asked is not None else []).append(number)
        return Picture(places[number])

    changed = np.array([index == 0 or x != places[index - 1] for index, x in enumerate(places)])
    return Sampler({"": white}, WHOLE, 8, 0).run(0, changed, frame_at)[""]


def test_steady_motion_is_looked_at_evenly_and_followed_between():
    seen = sampled(range(20, 40))
    assert seen.frames.tolist() == [0, 8, 16, 19]
    assert_allclose(seen.found.paths[0], [(step, 0) for step in range(1, 9)], atol=0.5)
    assert (seen.found.measure("motion")[:-1] > 0.02).all()


def test_a_jump_is_pinned_to_its_frame():
    assert {2, 3} <= set(sampled([10, 11, 12, *range(100, 117)]).frames.tolist())


@pytest.mark.parametrize("frame", range(1, 8))
def test_an_object_on_a_single_frame_is_found(frame):
    seen = sampled([60 if number == frame else None for number in range(9)])
    assert seen.found.frames.tolist() == [frame]


def test_a_still_picture_is_not_decoded():
    asked = []
    seen = sampled([10] * 300 + [12] * 300, asked)
    assert asked == [0, 300]
    assert seen.found.frames.tolist() == [0, 299, 300, 599]


def test_a_box_on_what_moves_has_the_change_and_a_miss_leaves_it_unexplained():
    seen = sampled(range(0, 140, 2))
    assert (
        np.median(seen.found.measure("change inside"))
        > 0.8
        > 0.2
        > np.median(seen.found.measure("change around"))
    )
    assert np.median(seen.unexplained) < 20
    blind = Sampler({"": lambda number, _: white(number, Picture(None))}, WHOLE, 8, 0)
    assert np.median(blind.run(0, np.ones(70, bool), lambda at: Picture(2 * at))[""].unexplained) > 250
