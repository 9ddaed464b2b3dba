import hashlib
import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from cotube.errors import FormatError, UsageError
from cotube.formats.model import SavedModels, read_models, write_models
from cotube.method.detector.detection import Model, Refiner
from cotube.method.detector.fitting import HIDDEN
from cotube.method.detector.head import AXES, INPUTS, Head, Projection
from cotube.method.segmentation.crops import LinearModel


def model(scale=400):
    rng = np.random.default_rng(scale)
    shapes = (4, 384), (384, sum(AXES)), (INPUTS, HIDDEN), HIDDEN, (HIDDEN, 5), 5
    mean, axes, *head = (rng.random(shape, np.float32) for shape in shapes)
    refiner = Refiner(
        LinearModel(rng.random(385, np.float32)) if scale > 400 else None, np.float32([0, 0.25]), 0.5
    )
    return Model(np.float32([scale]), 6, Projection(mean, axes), Head(*head), refiner)


@pytest.fixture
def path(tmp_path):
    write_models(
        SavedModels("dinov2-small", {"鹿/=x": model(), "": model(900)}), tmp_path / "model.safetensors"
    )
    return tmp_path / "model.safetensors"


def test_models_come_back_whole_from_the_file_or_its_folder(path):
    for place in path, path.parent:
        saved = read_models(place)
        assert saved.features == "dinov2-small"
        assert repr(saved.models) == repr({"": model(900), "鹿/=x": model()})
    assert path.stat().st_size < 2 * 1_500_000


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda data: data[: len(data) // 2], "is damaged"),
        (lambda data: data[:-1] + b"\x01", "checksum is wrong"),
        (lambda _: b"", "not a cotube model"),
        (lambda _: b"video,frame\n", "not a cotube model"),
    ],
)
def test_a_damaged_or_foreign_file_is_named(path, damage, fault):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(FormatError, match=fault):
        read_models(path)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"format_version": 3}, "format version 3.*Upgrade"),
        ({"backbone_revision": "0"}, "backbone that this cotube does not have"),
        ({"labels": ["a", "b", "c"]}, "is missing"),
    ],
)
def test_a_file_that_cannot_be_applied_is_refused(path, change, fault):
    with safe_open(path, "np") as file:
        record = json.loads(file.metadata()["cotube"])
    save_file(read_models(path).tensors, path, {"cotube": json.dumps(record | change)})
    with pytest.raises(FormatError, match=fault):
        read_models(path)


def test_a_model_of_version_1_reads_every_layer(path):
    with safe_open(path, "np") as file:
        record = json.loads(file.metadata()["cotube"])
    tensors = {name: x for name, x in read_models(path).tensors.items() if not name.endswith(".depth")}
    digest = hashlib.sha256(b"".join(x.tobytes() for _, x in sorted(tensors.items()))).hexdigest()
    save_file(tensors, path, {"cotube": json.dumps(record | {"format_version": 1, "sha256": digest})})
    assert repr(read_models(path).models[""]) == repr(replace(model(900), depth=12))


def test_scales_that_would_exhaust_the_memory_are_refused(path):
    write_models(SavedModels("dinov2-small", {"": model(10**9)}), path)
    with pytest.raises(FormatError, match="scales are out of range"):
        read_models(path)


def test_other_weights_and_a_missing_file_are_refused(tmp_path):
    with pytest.raises(UsageError, match="does not exist"):
        read_models(tmp_path)
    save_file({"weight": np.zeros(3)}, tmp_path / "model.safetensors")
    with pytest.raises(FormatError, match="not a cotube model"):
        read_models(tmp_path)
