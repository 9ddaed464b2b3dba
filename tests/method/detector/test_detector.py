"""The detector on a stand-in backbone, whose tokens are the pixels of each patch."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from cotube.arrays import compressed
from cotube.boxes import bounds, clipped, iou, mask_box
from cotube.config import DetectorConfig
from cotube.method.detector.detection import Detector
from cotube.method.detector.head import wanted_outputs
from cotube.method.detector.learning import learn
from cotube.method.detector.samples import SIDE, Sample, crops
from cotube.method.detector.scales import MOST, choose_scales, size_range

SCALES = np.float32([600])


def layers(image, shown=None, depth=None):
    rows, columns = (side // 14 for side in image.shape[:2])
    small = cv2.resize(image, (7 * columns, 7 * rows), interpolation=cv2.INTER_AREA) / np.float32(255)
    tokens = small.reshape(rows, 7, columns, 7, 3).swapaxes(1, 2).reshape(rows, columns, 1, -1)
    return tokens.repeat(4, axis=2)[... if shown is None else shown]


def discs(*centres):
    image = np.full((280, 420, 3), 20, np.uint8)
    for centre in centres:
        cv2.circle(image, centre, 15, (250, 200, 40), -1)
    return image, np.float32([[x - 15, y - 15, x + 16, y + 16] for x, y in centres]).reshape(-1, 4)


def fitted(image, boxes, **facts):
    return learn(
        [Sample(compressed(image), boxes, **facts)], layers, None, DetectorConfig(crops=90, patches=600)
    )


@pytest.fixture(scope="module")
def model():
    return fitted(*discs((60, 60), (91, 62), (300, 200), (200, 90), (202, 121)))


def sure(model, image):
    found = Detector(model, layers)(image)
    return found.boxes[found.scores > 0.5]


def test_every_instance_is_found_and_those_that_touch_are_parted(model):
    image, boxes = discs(*[(x, y) for x in (30, 61, 150, 260, 370) for y in (35, 120, 240)])
    found = sure(model, image)
    assert len(found) == 15
    assert iou(boxes[:, None], found).max(axis=1).min() > 0.6


def test_an_empty_picture_has_no_detection(model):
    assert not len(sure(model, discs()[0]))


def test_one_partial_box_does_not_teach_that_the_others_are_background():
    image, boxes = discs(*[(x, y) for x in range(40, 400, 65) for y in range(40, 260, 65)])
    assert len(sure(fitted(image, boxes[9:10], partial=True), image)) == len(boxes)
    assert len(sure(fitted(image, boxes[9:10]), image)) < len(boxes) / 2


def test_only_the_patches_that_changed_are_described_again_and_the_boxes_are_the_same(model):
    patches = []
    detector = Detector(model, lambda tile, shown, depth: patches.append(shown.sum()) or layers(tile, shown))
    first = detector(discs((60, 60))[0])
    assert detector(discs((60, 60))[0]) is first
    whole = sum(patches)
    for later in discs((60, 60), (350, 60)), discs((70, 66), (350, 60)), discs():
        patches.clear()
        assert_allclose(detector(later[0]).boxes, Detector(model, layers)(later[0]).boxes, atol=0.5)
        assert sum(patches) < whole / 2


def test_a_crops_box_stays_on_its_object():
    image, boxes = discs((200, 140))
    made = crops([Sample(compressed(image), boxes)], SCALES, 30, np.random.default_rng(1))
    for crop in [crop for crop in made if len(crop.boxes)][:20]:
        drawn = mask_box(crop.image[..., 0] > crop.image[..., 0].max() / 2 + 10) * SIDE
        assert iou(drawn, clipped(crop.boxes[0], bounds(crop.image) / 14)) > 0.8


def test_the_patch_at_a_boxs_centre_is_hottest_and_knows_its_size():
    targets, weights = wanted_outputs(np.float32([[1, 0, 4, 3]]), (3, 5))
    assert targets[:, 0].argmax() == weights.argmax() == 7
    assert_allclose(targets[7], [1, 0, 0, 0, 0], atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_some_scale_takes_each_sample_and_tiny_objects_get_about_a_patch(seed):
    sizes = np.exp(np.random.default_rng(seed).uniform(np.log(0.006), 0, 3))
    scales = choose_scales(sizes, 2400)
    ranges = [size_range(scales, level) for level in range(len(scales))]
    for size in sizes:
        assert any(low < size * scale**0.5 < high for scale, (low, high) in zip(scales, ranges, strict=True))
    assert np.median(sizes) * scales[0] ** 0.5 > 0.75
    assert scales[0] <= MOST
