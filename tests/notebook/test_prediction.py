"""A saved model, called on one picture."""

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_array_equal
from pipeline.scenes import CHEAP, ball_box, lawn, save_ball, scene

import cotube
from cotube.boxes import iou
from cotube.errors import UsageError
from cotube.formats.model import SavedModels, read_models, write_models


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    (folder / "cheap.toml").write_text(CHEAP)
    (folder / "hints.csv").write_text(f"video,frame,x1,y1,x2,y2\na.mp4,0,{','.join(map(str, ball_box(0)))}")
    options = {"config": folder / "cheap.toml", "hints": folder / "hints.csv", "workers": 1, "device": "cpu"}
    cotube.localize(save_ball(folder / "a.mp4"), folder / "out", label="ball", **options)
    return folder / "out"


@pytest.fixture(scope="module")
def model(out):
    return cotube.load_model(out, device="cpu")


def test_it_boxes_its_object_in_a_new_picture_of_any_size(model):
    image = scene(30, seed=5)
    for factor in 1, 3:
        found = model(image.repeat(factor, axis=0).repeat(factor, axis=1))
        assert found.labels == model.labels == ("ball",)
        assert iou(found.boxes[0], factor * ball_box(30)) > 0.5
    detections = found.to_supervision()
    assert_array_equal(detections.xyxy, found.boxes)
    assert (detections.class_id.tolist(), detections.tracker_id) == ([0], None)


def test_a_picture_without_the_object_gets_no_box(model):
    assert model(lawn(5)).boxes.shape == (0, 4)
    assert len(model(lawn(5)[..., 1]).to_supervision()) == 0
    assert len(model(scene(30), min_score=1.1)) == 0


def test_the_same_pixels_give_the_same_boxes_however_they_come(model):
    image = scene(30, seed=5)
    expected = model(image).boxes
    model(scene(31, seed=5))
    sideways = PIL.Image.fromarray(np.rot90(image)).convert("RGBA")
    sideways.getexif()[0x0112] = 6
    for same in image, image[..., ::-1].copy()[..., ::-1], sideways:
        assert_array_equal(model(same).boxes, expected)


def test_an_object_that_two_labels_find_gets_one_box(out, tmp_path):
    saved = read_models(out)
    twins = SavedModels(saved.features, dict.fromkeys(["toy", "ball"], saved.models["ball"]))
    write_models(twins, tmp_path / "both.safetensors")
    model = cotube.load_model(tmp_path / "both.safetensors", device="cpu")
    assert model.labels == ("ball", "toy") and len(model(scene(30))) == 1
    assert cotube.load_model(tmp_path / "both.safetensors", label="toy", device="cpu")(scene(30)).labels == (
        "toy",
    )
    with pytest.raises(UsageError, match=r"Choose one of \['ball'\]"):
        cotube.load_model(out, label="toy")


@pytest.mark.parametrize(
    "image",
    [None, "a.jpg", scene(0) / 255, scene(0).T, scene(0)[None], scene(0)[:0], PIL.Image.new("I;16", (8, 8))],
)
def test_anything_but_a_picture_is_refused(model, image):
    with pytest.raises(UsageError, match="RGB uint8"):
        model(image)
