import numpy as np
from numpy.testing import assert_allclose

from cotube.arrays import unit
from cotube.boxes import iou, mask_box
from cotube.method.instances import chain_instances, expected_instance, find_instances
from cotube.method.levels import level_proposals
from cotube.method.pointing import coverage, pointed_at
from cotube.method.refine import snap_to_colours

RNG = np.random.default_rng(0)
KIND, GROUND = RNG.normal(size=(2, 256))
BODY = unit(2 * KIND + RNG.normal(size=(4, 8, 256)))
"""An animal, four patches high and eight long. Every patch is a different part of it."""


def picture(*placed):
    descriptors, probability = np.tile(unit(GROUND), (10, 24, 1)), np.zeros((10, 24), np.float32)
    for column, part in placed:
        descriptors[3:7, column : column + part.shape[1]] = part
        probability[3:7, column : column + part.shape[1]] = 1
    return probability, descriptors


def columns(instances):
    return sorted(tuple(np.rint(one.box[::2] * 24).tolist()) for one in instances)


def test_two_of_a_kind_side_by_side_are_two_instances():
    probability, descriptors = picture((2, BODY), (11, BODY))
    assert columns(find_instances(probability, descriptors, probability)) == [(2, 10), (11, 19)]


def test_twins_joined_by_a_neck_are_two_instances():
    probability, descriptors = picture((2, BODY), (11, BODY))
    probability[5, 10] = 1
    assert len(find_instances(probability, descriptors, probability)) == 2


def test_an_animal_behind_a_pole_is_one_instance():
    probability, descriptors = picture((2, BODY[:, :4]), (7, BODY[:, 4:]))
    assert columns(find_instances(probability, descriptors, probability)) == [(2, 11)]


def test_motion_parts_an_animal_from_its_still_twin_but_not_from_its_still_half():
    motion = np.zeros((10, 24), np.float32)
    motion[3:7, 10:18] = 3
    probability, descriptors = picture((2, BODY), (10, BODY))
    assert columns(find_instances(probability, descriptors, probability, motion)) == [(2, 10), (10, 18)]
    probability, descriptors = picture((5, BODY))
    assert columns(find_instances(probability, descriptors, probability, motion)) == [(5, 13)]


def test_a_close_look_takes_the_instance_where_it_is_expected():
    probability, descriptors = picture((2, BODY), (13, BODY))
    mask = expected_instance(probability, descriptors, np.array([[0.5, 0.3, 0.85, 0.7]]))
    assert_allclose(mask_box(mask), [13 / 24, 0.3, 21 / 24, 0.7])


def test_in_a_crowd_a_box_that_held_two_does_not_keep_both():
    probability, descriptors = picture((2, BODY), (13, BODY))
    both = np.array([[1 / 24, 0.3, 20 / 24, 0.7]])
    mask = expected_instance(probability, descriptors, both, crowded=True)
    assert_allclose(mask_box(mask), [2 / 24, 0.3, 10 / 24, 0.7])


def test_chains_stay_on_their_instance():
    keyframes = []
    for step in range(3):
        probability, descriptors = picture((step, BODY), (15 - step, BODY))
        keyframes.append(find_instances(probability, descriptors, probability)[:: (-1) ** step])
    lefts = [
        [round(one.box[0] * 24) for one in chain.values()]
        for chain in chain_instances(keyframes, np.zeros((3, 10, 24, 3)))
    ]
    assert sorted(lefts) == [[0, 1, 2], [15, 14, 13]]


def test_a_loose_hint_points_at_the_object_and_not_the_ground_in_its_box():
    probability, descriptors = picture((4, BODY))
    found = pointed_at(descriptors, np.array([[3 / 24, 0.2, 13 / 24, 0.8]]))
    assert_allclose(found > 0.5, probability)


def test_coverage_is_the_share_of_each_cell_in_the_box():
    assert_allclose(coverage(np.array([[0.25, 0, 1, 0.5]]), (2, 2)), [[0.5, 1], [0, 0]])


def test_colours_take_the_halo_off_a_mask_of_patches():
    image = np.full((168, 168, 3), (40, 110, 60), np.uint8)
    image[50:120, 50:120] = (200, 60, 50)
    touched = np.zeros((12, 12), np.float32)
    touched[3:9, 3:9] = 0.9
    box = level_proposals(snap_to_colours(touched, image), np.array([0, 0, 168, 168])).boxes[0]
    assert iou(np.array([42, 42, 126, 126]), np.array([50, 50, 120, 120])) < 0.7
    assert_allclose(box, [50, 50, 120, 120], atol=2)


def test_a_faint_map_gives_no_proposal():
    assert level_proposals(np.full((8, 8), 0.4, np.float32), np.array([0, 0, 8, 8])) is None
