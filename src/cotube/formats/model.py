"""OUT/model.safetensors: what was learnt for each label. It holds arrays and text, and no code."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from cotube.errors import FormatError, UsageError
from cotube.method.detector.detection import Model, Refiner
from cotube.method.detector.fitting import HIDDEN
from cotube.method.detector.head import AXES, INPUTS, Head, Projection
from cotube.method.detector.scales import MOST
from cotube.method.segmentation.crops import LinearModel
from cotube.networks.weights import FULL_DEPTH, LEAST_DEPTH, MODELS
from cotube.runtime.files import replacing
from cotube.types import Floats

FILE = "model.safetensors"
FORMAT_VERSION = 2
"""Version 1 had no `depth`, and read every layer."""
RECORD = "cotube"
"""The one key of the metadata. With several, their order in the file would vary."""
MOST_SCALES = 8


@dataclass(frozen=True, eq=False)
class SavedModels:
    features: str
    """The backbone that they read, as the setting `keyframes.features` names it."""
    models: Mapping[str, Model]
    """By label."""

    @cached_property
    def digest(self) -> str:
        return _digest(self.tensors)

    @cached_property
    def tensors(self) -> dict[str, Floats]:
        parts = (_tensors(self.models[label]) for label in sorted(self.models))
        return {f"{index}.{name}": values for index, own in enumerate(parts) for name, values in own.items()}


def write_models(saved: SavedModels, path: Path) -> None:
    """Replace the file at `path`, whole or not at all."""
    labels, backbone = sorted(saved.models), MODELS[saved.features]
    record = {
        "format_version": FORMAT_VERSION,
        "backbone": backbone.repository,
        "backbone_revision": backbone.revision,
        "labels": labels,
        "sha256": saved.digest,
    }
    with replacing(path) as temporary:
        temporary.write_bytes(save(saved.tensors, {RECORD: json.dumps(record)}))


def is_model(path: Path) -> bool:
    """Tell whether cotube wrote a file, even one that has been cut short since."""
    with path.open("rb") as stream:
        return f'"__metadata__":{{"{RECORD}"'.encode() in stream.read(64)


def read_models(place: Path) -> SavedModels:
    """Read a model file, or that of a run's folder."""
    path = place / FILE if place.is_dir() else place
    if not path.is_file():
        raise UsageError(
            f"{path} does not exist. Pass the OUT of an earlier run, or its {FILE}. "
            "--preset paper learns no model."
        )
    if not is_model(path):
        raise FormatError(f"{path} is not a cotube model. Pass the OUT of an earlier run, or its {FILE}.")
    try:
        with safe_open(path, "np") as file:
            record = json.loads(file.metadata()[RECORD])
            if record["format_version"] > FORMAT_VERSION:
                raise FormatError(
                    f"{path} has format version {record['format_version']}, "
                    f"and this cotube reads up to {FORMAT_VERSION}. Upgrade cotube."
                )
            tensors = {name: file.get_tensor(name) for name in list(file.keys())}
        if _digest(tensors) != record["sha256"]:
            raise ValueError("its checksum is wrong")
        features = next(
            (name for name, one in MODELS.items() if one.revision == record["backbone_revision"]), None
        )
        if features is None:
            raise FormatError(
                f"{path} was learnt on a backbone that this cotube does not have. Upgrade cotube."
            )
        width = MODELS[features].width
        return SavedModels(
            features, {str(label): _model(tensors, at, width) for at, label in enumerate(record["labels"])}
        )
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise FormatError(
            f"{path} is damaged ({fault}). Copy it again, or repeat the run that wrote it."
        ) from None


def _tensors(model: Model) -> dict[str, Floats]:
    own: dict[str, Any] = {
        "scales": model.scales,
        "depth": [model.depth],
        "padding": model.refiner.padding,
        "share": [model.refiner.share],
    }
    own |= {"taught": [1]} if model.taught else {}
    own |= vars(model.refiner.linear) if model.refiner.linear else {}
    parts = own | vars(model.projection) | vars(model.head)
    return {name: np.ascontiguousarray(values, np.float32) for name, values in parts.items()}


def _model(tensors: Mapping[str, Floats], index: int, width: int) -> Model:
    def tensor(name: str, *shape: int) -> Floats:
        values = tensors[f"{index}.{name}"]
        if values.shape != shape or values.dtype != np.float32 or not np.isfinite(values).all():
            raise ValueError(f"its {name} are not {shape} finite numbers")
        return values

    scales = tensor("scales", int(np.clip(len(tensors[f"{index}.scales"]), 1, MOST_SCALES)))
    if not 1 <= scales.min() <= scales.max() <= MOST:
        raise ValueError("its scales are out of range")
    depth = tensor("depth", 1)[0] if f"{index}.depth" in tensors else FULL_DEPTH
    if depth not in range(LEAST_DEPTH, FULL_DEPTH + 1):
        raise ValueError("its depth is out of range")
    projection = Projection(tensor("mean", len(AXES), width), tensor("axes", width, sum(AXES)))
    hidden = tensor("hidden_weights", INPUTS, HIDDEN), tensor("hidden_bias", HIDDEN)
    head = Head(*hidden, tensor("weights", HIDDEN, 5), tensor("bias", 5))
    linear = LinearModel(tensor("coefficients", width + 1)) if f"{index}.coefficients" in tensors else None
    refiner = Refiner(linear, tensor("padding", 2), float(tensor("share", 1)[0]))
    return Model(scales, int(depth), projection, head, refiner, f"{index}.taught" in tensors)


def _digest(tensors: Mapping[str, Floats]) -> str:
    return hashlib.sha256(b"".join(tensors[name].tobytes() for name in sorted(tensors))).hexdigest()
