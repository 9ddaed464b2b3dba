"""Run the graphs of `graph.Graph` with torch, a batch at a time. So each network is written once."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
"""All but cuDNN's, which makes a plan for each thread and shape."""


class TorchGraph:
    """A float graph on a device. Every value gains a first axis, for the batch; constants do not."""

    def __init__(self, model: bytes, device: str, dtype: type[np.floating]) -> None:
        graph = onnx.load_from_string(model).graph
        self._device, self._dtype = device, dtype
        arrays = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
        self._constants: dict[str, Any] = {"": None} | {
            name: self._tensor(x) if x.dtype.kind == "f" else x.tolist() for name, x in arrays.items()
        }
        self._outputs = [output.name for output in graph.output]
        last_use = {name: index for index, node in enumerate(graph.node) for name in node.input}
        self._steps = [
            (
                node.op_type,
                list(node.input),
                {field.name: onnx.helper.get_attribute_value(field) for field in node.attribute},
                node.output[0],
                {name for name in node.input if last_use[name] == index and name not in self._outputs},
            )
            for index, node in enumerate(graph.node)
        ]

    def __call__(self, inputs: Mapping[str, NDArray], padding: Sequence[int] = ()) -> list[NDArray]:
        """Return the graph's outputs.

        Args:
            padding: For each item, how many tokens at the end of its sequence are to get no attention.
        """
        with torch.inference_mode(), sdpa_kernel(ATTENTION):
            values = self._constants | {name: self._tensor(x) for name, x in inputs.items()}
            operators = _OPERATORS | {"MultiHeadAttention": _Attention(padding)}
            for kind, names, attributes, output, spent in self._steps:
                values[output] = operators[kind](*(values[name] for name in names), **attributes)
                for name in spent:
                    del values[name]
            return [values[name].cpu().numpy() for name in self._outputs]

    def _tensor(self, array: NDArray) -> Tensor:
        return torch.from_numpy(np.require(array, self._dtype, ["C", "W"])).to(self._device)


class _Attention:
    def __init__(self, padding: Sequence[int]) -> None:
        self._padding = padding
        self._mask: Tensor | None = None

    def __call__(self, query: Tensor, key: Tensor, value: Tensor, num_heads: int) -> Tensor:
        if self._mask is None and any(self._padding):
            lengths = key.shape[2] - torch.tensor(self._padding)
            self._mask = (torch.arange(key.shape[2]) < lengths[:, None, None, None]).to(key.device)
        heads = (x.flatten(0, 1).unflatten(2, (num_heads, -1)).transpose(1, 2) for x in (query, key, value))
        mixed = functional.scaled_dot_product_attention(*heads, attn_mask=self._mask)
        return mixed.transpose(1, 2).reshape(query.shape)


def _concat(*parts: Tensor, axis: int) -> Tensor:
    whole = max(parts, key=Tensor.dim)
    return torch.cat([x.expand(len(whole), *x.shape[1 - whole.dim() :]) for x in parts], axis + 1)


def _convolve(x: Tensor, kernel: Tensor, bias: Tensor, strides: list[int], pads: list[int]) -> Tensor:
    return functional.conv2d(x[:, 0], kernel, bias, strides, pads[:2])[:, None]


def _double(x: Tensor, *_: object, mode: bytes) -> Tensor:
    """The one `Resize` of the graphs: by two, to the nearest cell, on (1, h, w, D) maps."""
    return x.repeat_interleave(2, dim=2).repeat_interleave(2, dim=3)


_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Add": torch.add,
    "Concat": _concat,
    "Conv": _convolve,
    "Gather": lambda x, index, axis: x.select(axis + 1, index),
    "Gelu": functional.gelu,
    "Gemm": lambda first, second, transB: first @ (second.mT if transB else second),
    "Identity": lambda x: x,
    "LayerNormalization": lambda x, scale, shift, epsilon: functional.layer_norm(
        x, scale.shape, scale, shift, epsilon
    ),
    "MatMul": torch.matmul,
    "ReduceMax": lambda x, axes, keepdims: x.amax([axis + 1 for axis in axes], bool(keepdims)),
    "Relu": torch.relu,
    "Reshape": lambda x, shape: x.reshape(len(x), *shape),
    "Resize": _double,
    "Sigmoid": torch.sigmoid,
    "Transpose": lambda x, perm: x.permute(0, *(axis + 1 for axis in perm)),
}
