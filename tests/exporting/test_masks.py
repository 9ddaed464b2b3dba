import json

import cv2
import numpy as np
import pytest
from exporting.small_runs import HEIGHT, WIDTH, Run, draw

import cotube
from cotube.errors import UsageError
from cotube.formats.polygons import joined, traced

DISC = cv2.circle(np.zeros((HEIGHT, WIDTH), np.uint8), (40, 30), 16, 1, -1) > 0


def filled(polygons, shape):
    coco = pytest.importorskip("pycocotools.mask")
    return coco.decode(coco.merge(coco.frPyObjects([np.ravel(it).tolist() for it in polygons], *shape))) > 0


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.fixture(scope="module")
def disc(tmp_path_factory):
    image = np.where(DISC[..., None], np.uint8([230, 120, 30]), draw(None))
    return Run(tmp_path_factory.mktemp("disc")).add(
        "a.mp4", {0: (24, 14, 57, 47)}, length=2, images=[image] * 2
    )


@pytest.mark.parametrize("seed", range(5))
def test_polygons_keep_the_pieces_and_holes_of_a_mask_also_when_joined(seed):
    mask = (
        cv2.resize(np.random.default_rng(seed).random((6, 6)), (400, 400), interpolation=cv2.INTER_CUBIC)
        > 0.4
    )
    assert overlap(filled(traced(mask), mask.shape), mask) > 0.98
    assert overlap(filled([joined(traced(mask))], mask.shape), mask) > 0.98


def test_python_gives_a_mask_for_each_box_of_a_frame(disc):
    (mask,) = cotube.masks(disc.out, "a.mp4", 0)
    assert overlap(mask, DISC) > 0.9
    assert cotube.masks(disc.result, "a.mp4", 1).shape == (0, HEIGHT, WIDTH)
    for video, frame, message in ("b.mp4", 0, "no video 'b.mp4'"), ("a.mp4", 2, "no frame 2"):
        with pytest.raises(UsageError, match=message):
            cotube.masks(disc.result, video, frame)


def test_coco_and_yolo_hold_the_outline_and_not_the_box(disc):
    cotube.export(disc.out, disc.dataset, "coco", masks=True)
    (found,) = json.loads((disc.dataset / "annotations" / "instances_train.json").read_text())["annotations"]
    assert overlap(filled(found["segmentation"], DISC.shape), DISC) > 0.9
    assert found["area"] == pytest.approx(DISC.sum(), rel=0.1)
    cotube.export(disc.out, disc.dataset, "yolo", masks=True)
    _, *fractions = np.loadtxt(disc.dataset / "labels" / "train" / "a.mp4@000000.txt")
    assert overlap(filled([np.reshape(fractions, (-1, 2)) * (WIDTH, HEIGHT)], DISC.shape), DISC) > 0.9
    assert cotube.load(disc.dataset).tubes[0].boxes[0] == pytest.approx([24, 14, 57, 47], abs=1.5)
