"""DINOv2 on a GPU: one copy of transformers' model, which all decoder threads feed."""

import atexit
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import safe_open

from cotube.errors import CotubeError
from cotube.networks.backbone import EXTRA_TOKENS, HEAD_WIDTH, PATCH, Network, normalised
from cotube.networks.weights import INNER_LAYERS
from cotube.types import Floats, Image, Mask

BATCH_PATCHES = 16384
"""The most patches in one batch, which bounds the memory used on the device."""
TRAINING_SIDE = 518
_loading = threading.Lock()


@dataclass(eq=False)
class _Request:
    pixels: Floats
    outputs: Floats | None = None


class BatchedNetwork:
    """Lets threads take turns at a model. Each runs its own picture with the waiting ones of that size.

    Nobody waits for a batch to fill and there is no thread to stop. If a call is interrupted or
    fails, the other pictures of its batch stay in line for their own callers.

    Args:
        forward: Maps (B, H, W, 3) pixels to the (B, 6, 5 + N, D) outputs of a `Network`.
    """

    def __init__(self, forward: Callable[[Floats], Floats]) -> None:
        self._forward = forward
        self._waiting: list[_Request] = []
        self._turn = threading.Lock()
        # After Ctrl-C, a daemon thread that is inside torch when Python ends would abort the process.
        atexit.register(self._turn.acquire, timeout=5)

    def __call__(self, image: Image, shown: Mask | None = None) -> Sequence[Floats]:
        own = _Request(normalised(image))
        self._waiting.append(own)
        try:
            with self._turn:
                if own.outputs is None:
                    self._run(own)
        finally:
            self._waiting.remove(own)
        assert own.outputs is not None
        return list(own.outputs if shown is None else own.outputs[:, np.append([True] * EXTRA_TOKENS, shown)])

    def _run(self, own: _Request) -> None:
        shape = own.pixels.shape
        alike = [
            other
            for other in self._waiting.copy()
            if other is not own and other.outputs is None and other.pixels.shape == shape
        ]
        batch = [own, *alike][: max(BATCH_PATCHES * PATCH**2 // (shape[0] * shape[1]), 1)]
        outputs = self._forward(np.stack([request.pixels for request in batch]))
        for request, output in zip(batch, outputs, strict=True):
            request.outputs = output


def shared_network(weights_file: Path, device: str) -> Network:
    """Return this process's one copy of the model on a torch device, in half precision on a GPU."""
    with _loading:
        return _loaded(weights_file, device)


@lru_cache(maxsize=1)
def _loaded(weights_file: Path, device: str) -> Network:
    model = pretrained(weights_file)
    try:
        model.to(device, torch.float32 if device == "cpu" else torch.float16)
    except RuntimeError as error:
        raise _device_fault(device, error) from error
    return BatchedNetwork(partial(_forward, model, _watched(model)))


def pretrained(weights_file: Path) -> Any:
    """Load transformers' model from the publisher's model.safetensors, with no other file and no network."""
    with safe_open(weights_file, "np") as weights:
        (width,) = weights.get_slice("layernorm.bias").get_shape()
        depth = sum(name.endswith("norm1.bias") for name in list(weights.keys()))
    config = transformers.Dinov2WithRegistersConfig(
        hidden_size=width,
        num_hidden_layers=depth,
        num_attention_heads=width // HEAD_WIDTH,
        num_register_tokens=EXTRA_TOKENS - 1,
        image_size=TRAINING_SIDE,
        patch_size=PATCH,
    )
    had_bars = transformers.logging.is_progress_bar_enabled()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.Dinov2WithRegistersModel.from_pretrained(weights_file.parent, config=config)
    finally:
        if had_bars:
            transformers.logging.enable_progress_bar()


def _watched(model: Any) -> dict[str, torch.Tensor]:
    """Return a mapping that each forward pass fills with the outputs that follow the tokens."""
    seen: dict[str, torch.Tensor] = {}
    # Versions of transformers name these projections differently.
    roles = {"query": "queries", "q_proj": "queries", "key": "keys", "k_proj": "keys"}
    for name, module in model.encoder.layer[-1].named_modules():
        if role := roles.get(name.rpartition(".")[2]):
            module.register_forward_hook(lambda _, __, output, role=role: seen.update({role: output}))
    for index in INNER_LAYERS:
        norm = model.encoder.layer[index].norm1
        norm.register_forward_hook(lambda _, __, output, role=str(index): seen.update({role: output}))
    return seen


def _forward(model: Any, seen: dict[str, torch.Tensor], pixels: Floats) -> Floats:
    try:
        with torch.inference_mode():
            batch = torch.from_numpy(pixels).to(model.device, model.dtype).permute(0, 3, 1, 2).contiguous()
            tokens = model(batch).last_hidden_state
            others = [seen.pop(str(role)) for role in ("queries", "keys", *INNER_LAYERS)]
            return torch.stack([tokens, *others], dim=1).cpu().float().numpy()
    except RuntimeError as error:
        raise _device_fault(model.device.type, error) from error


def _device_fault(device: str, error: RuntimeError) -> CotubeError:
    cause = str(error).partition("\n")[0]
    return CotubeError(f"The model cannot run on {device} ({cause}). Free the device, or use --device cpu.")
