import numpy as np
import pytest

from cotube.boxes import mask_box
from cotube.method.refine import snap_to_colours


def refined_box(probability, image, **options):
    """In patches."""
    return mask_box(snap_to_colours(probability, image, **options) > 0.5) * 12


@pytest.fixture
def body():
    """A red square from 3.5 to 6.5 patches, and the patches that it touches."""
    probability, image = np.zeros((12, 12), np.float32), np.full((168, 168, 3), 120, np.uint8)
    probability[3:7, 3:7], image[49:91, 49:91] = 0.9, (220, 30, 30)
    return probability, image


def test_the_halo_of_patches_that_only_touch_the_object_is_taken_off(body):
    np.testing.assert_allclose(refined_box(*body), [3.5, 3.5, 6.5, 6.5], atol=0.2)


def test_a_leg_too_thin_to_show_its_colour_stays_in_the_box(body):
    probability, image = body
    probability[7:11, 5] = 0.9
    assert 10 <= refined_box(probability, image)[3] <= 11


def test_doubtful_patches_in_the_colour_of_the_ground_are_cut_off(body):
    probability, image = body
    probability[3:7, 7:11] = 0.55
    assert refined_box(probability, image)[2] < 7
