"""DINOv2's patch tokens and class-token attention: in int8 on ONNX Runtime, or on a torch device."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Protocol

import numpy as np
import PIL.Image
from safetensors.numpy import load_file

from cotube.networks.backbone_graph import build_graph
from cotube.networks.device import owners_device
from cotube.networks.graph import Session, kept, open_session
from cotube.networks.owner import DeviceSession
from cotube.networks.weights import FULL_DEPTH, HEAD_WIDTH, Model, checked_weights, weights_in
from cotube.runtime.job import spare_threads
from cotube.types import Floats, Image, Mask

PATCH = 14
EXTRA_TOKENS = 5
"""The class token and four registers."""
MEAN, SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
GRIDS = 16
"""Shapes whose position embeddings are kept."""
GRAPH_VERSION = 2
POSITIONS = "embeddings.position_embeddings"


class Layers(Protocol):
    def __call__(self, image: Image, shown: Mask | None = None, depth: int = FULL_DEPTH) -> Floats:
        """Return the (h, w, 4, D) tokens of four layers up to `depth`, or the (N, 4, D) that are shown."""


@dataclass(frozen=True)
class Backbone:
    """Names a model and where it runs. It loads on first use, once in each process."""

    model: Model
    folder: Path | None = None
    device: str | None = None
    """A torch device, "auto" for each cluster node's own choice, or None for ONNX Runtime."""

    def __post_init__(self) -> None:
        if self.folder is not None:
            weights_in(self.folder, self.model)

    @property
    def version(self) -> str:
        """It is the same on every device, so that they share the cache."""
        return f"{self.model.repository}@{self.model.revision} graph-{GRAPH_VERSION}"

    def prepare(self) -> None:
        """Download and convert the weights now, so that a fault shows once and before any work."""
        if self.folder is not None or self.device:
            checked_weights(self.model, self.folder)
        if self.device in (None, "auto"):
            _int8_graph(self.model, self.folder, FULL_DEPTH)
        _positions(self.model, self.folder)

    def __call__(self, image: Image) -> tuple[Floats, Floats]:
        """Return (h, w, D) tokens and (h, w) attention with a mean of 1, for a (14 h, 14 w, 3) image."""
        grid = image.shape[0] // PATCH, image.shape[1] // PATCH
        tokens, queries, keys, *_ = _network(self, FULL_DEPTH, spare_threads())(image)
        logits = (keys * queries[0]).reshape(len(keys), -1, HEAD_WIDTH).sum(axis=2) / HEAD_WIDTH**0.5
        shares = np.exp(logits - logits.max(axis=0))
        attention = (shares / shares.sum(axis=0))[EXTRA_TOKENS:].mean(axis=1)
        return tokens[EXTRA_TOKENS:].reshape(*grid, -1), (attention / attention.mean()).reshape(grid)

    def layers(self, image: Image, shown: Mask | None = None, depth: int = FULL_DEPTH) -> Floats:
        """See `Layers`."""
        tokens, _, _, *inner = _network(self, depth, spare_threads())(image, shown)
        stacked = np.stack([*inner, tokens], axis=1)[EXTRA_TOKENS:]
        return stacked.reshape(image.shape[0] // PATCH, -1, *stacked.shape[1:]) if shown is None else stacked


class Network:
    """The graph of `backbone_graph.build_graph`, fed with patches and interpolated positions."""

    def __init__(self, session: Session, positions: Floats) -> None:
        self._session = session
        side = round(positions.shape[1] ** 0.5)
        self._positions = lru_cache(GRIDS)(partial(_fitted, positions[0, 1:].reshape(side, side, -1)))

    def __call__(self, image: Image, shown: Mask | None = None) -> Sequence[Floats]:
        """Return the tokens, the last layer's queries and keys, and the inner layers, each (5 + N, D).

        Args:
            shown: (h, w) the N patches that are wanted. The network does not see the others.
        """
        rows, columns = image.shape[0] // PATCH, image.shape[1] // PATCH
        kept = np.ones((rows, columns), bool) if shown is None else shown
        pixels = normalised(image.reshape(rows, PATCH, columns, PATCH, 3).swapaxes(1, 2)[kept])
        feed = {"patches": pixels.transpose(0, 3, 1, 2), "positions": self._positions(rows, columns)[kept]}
        (outputs,) = self._session([{name: x.reshape(1, len(x), -1) for name, x in feed.items()}])
        return [output[0] for output in outputs]


def normalised(image: Image) -> Floats:
    """Scale pixels as they were in training."""
    return (image / np.float32(255) - MEAN) / SPREAD


def _fitted(positions: Floats, rows: int, columns: int) -> Floats:
    side = len(positions)
    return _resampling(side, columns) @ np.tensordot(_resampling(side, rows), positions, axes=1)


def _resampling(old: int, new: int) -> Floats:
    """The (new, old) matrix of antialiased bicubic resizing, which is how the model scales its positions."""
    identity = PIL.Image.fromarray(np.eye(old, dtype=np.float32))
    return np.asarray(identity.resize((old, new), PIL.Image.Resampling.BICUBIC))


@lru_cache(maxsize=2)  # The cues' and the detector's.
def _network(backbone: Backbone, depth: int, threads: int) -> Network:
    weights = backbone.model, backbone.folder
    positions = np.load(_positions(*weights))
    if device := owners_device(backbone.device):
        return Network(DeviceSession(device, _graph, (*weights, depth, False), sequential=True), positions)
    return Network(open_session(_int8_graph(*weights, depth), threads), positions)


def _graph(model: Model, folder: Path | None, depth: int, quantise: bool) -> bytes:
    return build_graph(load_file(checked_weights(model, folder)), depth, quantise=quantise)


def _int8_graph(model: Model, folder: Path | None, depth: int) -> Path:
    return kept(f"{model.revision}-{GRAPH_VERSION}-{depth}.onnx", partial(_graph, model, folder, depth, True))


def _positions(model: Model, folder: Path | None) -> Path:
    def saved() -> bytes:
        np.save(stream := io.BytesIO(), load_file(checked_weights(model, folder))[POSITIONS])
        return stream.getvalue()

    return kept(f"{model.revision}-{GRAPH_VERSION}.npy", saved)
