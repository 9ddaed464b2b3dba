import cv2
import numpy as np
from numpy.testing import assert_allclose

from cotube.method.levels import level_proposals
from cotube.stages.carrying import SWERVE, sightings_between
from cotube.stages.sightings import Look, Sighting
from cotube.video.resampling import resample

REGION = np.array([0, 0, 112, 112], np.float32)
TEXTURE = cv2.resize(np.random.default_rng(0).integers(0, 255, (28, 28, 3), np.uint8), (112, 112))


class Shifted:
    """A frame in which everything has moved to the right."""

    pixel_aspect = 1

    def __init__(self, shift):
        self.pixels = np.roll(TEXTURE, shift, axis=1)

    def rgb(self, size, region):
        return resample(self.pixels, np.divide(region, 112), size)


def look(frame, left, bottom=70):
    mask = np.zeros((112, 112), np.float32)
    mask[40:bottom, left : left + 30] = 1
    return Look(frame, REGION, mask, Sighting(level_proposals(mask, REGION), np.zeros(4, np.float32)))


def between(shifts, before, after):
    found = sightings_between(list(enumerate(map(Shifted, shifts))), before, after)
    return {number: one.proposals.boxes[0] for number, one in found.items()}


def test_a_box_follows_a_jerk_that_neither_look_saw():
    boxes = between([0, 3, 6, 3, 0], look(0, 40), look(4, 40))
    assert_allclose([box[0] for box in boxes.values()], 40 + SWERVE * np.array([3, 6, 3]), atol=1)


def test_a_limb_that_only_one_look_found_fades_evenly():
    boxes = between([0] * 5, look(0, 40, bottom=90), look(4, 40))
    assert_allclose([box[3] for box in boxes.values()], [85, 80, 75])


def test_an_instance_that_comes_or_goes_is_carried_half_way():
    gone, come = between([0, 2, 4, 6, 8], look(0, 40), None), between([0, 2, 4, 6, 8], None, look(4, 48))
    assert {number: box[0] for number, box in gone.items()} == {1: 42, 2: 44}
    assert {number: box[0] for number, box in come.items()} == {3: 46, 2: 44}
