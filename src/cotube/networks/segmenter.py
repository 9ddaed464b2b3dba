"""SAM 2.1's masks for a box or a point: in int8 on ONNX Runtime, or on a torch device."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load, load_file, save

from cotube.networks.backbone import normalised
from cotube.networks.device import owners_device
from cotube.networks.graph import Session, kept, open_session
from cotube.networks.owner import DeviceSession
from cotube.networks.segmenter_graph import build_decoder, build_encoder, encoded_places, windowed
from cotube.networks.weights import SEGMENTER, checked_weights, weights_in
from cotube.runtime.job import spare_threads
from cotube.types import Floats, Image

SIDES = VIDEO_SIDE, PHOTO_SIDE, MASK_SIDE = 160, 224, 448
"""The sizes of picture that it takes, which its windows divide evenly. The first tightens a track as well as
the second, in half the time."""
GRAPH_VERSION = 1
HALVES = {"encoder": build_encoder, "decoder": build_decoder}
PROMPT_WEIGHTS = {
    "basis": "prompt_encoder.shared_embedding.positional_embedding",
    "roles": "prompt_encoder.point_embed.weight",
    "padding": "prompt_encoder.not_a_point_embed.weight",
}


class Masks(NamedTuple):
    """Four readings of one prompt: the best single guess, then three from a part to the whole."""

    logits: Floats
    """(4, side / 4, side / 4), above 0 on the mask."""
    quality: Floats
    """(4,) the IoU that the network expects of each."""


class SegmenterNetwork:
    """The graphs of `segmenter_graph`, for one size of picture."""

    def __init__(self, encoder: Session, decoder: Session, prompts: Mapping[str, Floats]) -> None:
        self._encoder, self._decoder, self._prompts = encoder, decoder, prompts

    def encode(self, image: Image) -> dict[str, Floats]:
        (maps,) = self._encoder([{"pixels": normalised(image).transpose(2, 0, 1)[None]}])
        return dict(zip(("embedding", "middle", "fine"), maps, strict=True))

    def decode(self, maps: Mapping[str, Floats], prompts: Sequence[Floats]) -> list[Masks]:
        feeds = [{**maps, "prompt": self._tokens(prompt)[None]} for prompt in prompts]
        return [Masks(*outputs) for outputs in self._decoder(feeds)]

    def _tokens(self, prompt: Floats) -> Floats:
        places = encoded_places(np.asarray(prompt, np.float32).reshape(-1, 2), self._prompts["basis"])
        roles = self._prompts["roles"][[2, 3] if len(places) == 2 else [1]]
        return np.concatenate([places + roles, self._prompts["padding"]])


@dataclass(frozen=True, eq=False)
class Prompter:
    """One encoded picture."""

    network: SegmenterNetwork
    maps: Mapping[str, Floats]

    def __call__(self, prompt: Floats) -> Masks:
        """Segment what a (4,) box or a (2,) point means. Both are in fractions of the picture."""
        return self.each([prompt])[0]

    def each(self, prompts: Sequence[Floats]) -> list[Masks]:
        """Answer several prompts, which a GPU takes as one batch."""
        return self.network.decode(self.maps, prompts)


@dataclass(frozen=True)
class Segmenter:
    """Names the model's weights. It loads on first use, once in each process."""

    folder: Path | None = None
    side: int = PHOTO_SIDE
    """Of the pictures that it is given."""
    device: str | None = None
    """As for `Backbone`."""

    def __post_init__(self) -> None:
        if self.folder is not None:
            weights_in(self.folder, SEGMENTER)

    @property
    def version(self) -> str:
        return f"{SEGMENTER.repository}@{SEGMENTER.revision} int8-{GRAPH_VERSION} {self.side}"

    def prepare(self) -> None:
        """Download and convert the weights now, so that a fault shows once and before any work."""
        if self.folder is not None or self.device:
            checked_weights(SEGMENTER, self.folder)
        if self.device in (None, "auto"):
            _int8_graphs(self.folder, self.side)
        _prompt_weights(self.folder, self.side)

    def __call__(self, image: Image) -> Prompter:
        """Encode a square picture whose side is `side`."""
        network = _network(self, spare_threads())
        return Prompter(network, network.encode(image))


@lru_cache(maxsize=1)
def _network(segmenter: Segmenter, threads: int) -> SegmenterNetwork:
    weights = segmenter.folder, segmenter.side
    encoder: Session
    decoder: Session
    if device := owners_device(segmenter.device):
        encoder, decoder = (
            DeviceSession(device, _graph, (build, *weights, False)) for build in HALVES.values()
        )
    else:
        encoder, decoder = (open_session(graph, threads) for graph in _int8_graphs(*weights))
    return SegmenterNetwork(encoder, decoder, load(_prompt_weights(*weights).read_bytes()))


def _weights(folder: Path | None, side: int) -> dict[str, Floats]:
    return windowed(load_file(checked_weights(SEGMENTER, folder)), side)


def _graph(build: Callable[..., bytes], folder: Path | None, side: int, quantise: bool) -> bytes:
    return build(_weights(folder, side), side, quantise=quantise)


def _int8_graphs(folder: Path | None, side: int) -> list[Path]:
    return [
        kept(
            f"{SEGMENTER.revision}-{GRAPH_VERSION}-{side}-{half}.onnx",
            partial(_graph, build, folder, side, True),
        )
        for half, build in HALVES.items()
    ]


def _prompt_weights(folder: Path | None, side: int) -> Path:
    def saved() -> bytes:
        weights = _weights(folder, side)
        return save({name: weights[key] for name, key in PROMPT_WEIGHTS.items()})

    return kept(f"{SEGMENTER.revision}-{GRAPH_VERSION}-{side}.safetensors", saved)
