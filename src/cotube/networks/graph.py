"""Build ONNX graphs straight from a publisher's weights, keep them on disk, and run them."""

import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from platformdirs import user_cache_path

from cotube.runtime.files import replacing
from cotube.types import Floats

# Without VNNI, x86 adds pairs of 8-bit products in 16 bits. Weights of 7 bits cannot overflow that sum.
WEIGHT_LIMIT = 63
FUSED = "com.microsoft"

Scaling = Literal["tensor", "token", "float"]
Shapes = Mapping[str, Sequence[int | None]]
Feed = Mapping[str, NDArray]
Session = Callable[[Sequence[Feed]], Sequence[Sequence[Floats]]]
"""Runs a graph on several sets of inputs, and returns the outputs for each."""


class Graph:
    """Collects nodes and constants, and names them."""

    def __init__(self, weights: Mapping[str, NDArray], quantise: bool) -> None:
        import onnx

        self.weights, self.quantise, self._onnx = weights, quantise, onnx
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def op(self, kind: str, *inputs: str | NDArray, output: str = "", **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                name = f"constant{len(self.constants)}"
                self.constants.append(self._onnx.numpy_helper.from_array(value, name))
                value = name
            names.append(value)
        output = output or f"value{len(self.nodes)}"
        self.nodes.append(self._onnx.helper.make_node(kind, names, [output], **attributes))
        return output

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, np.array(shape))

    def norm(self, x: str, name: str, output: str = "", epsilon: float = 1e-6) -> str:
        scale, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.op("LayerNormalization", x, scale, shift, epsilon=epsilon, output=output)

    def linear(self, x: str, name: str, gain: NDArray | float = 1.0, scaling: Scaling = "tensor") -> str:
        bias = self.weights[f"{name}.bias"] * gain
        return self.affine(x, self.weights[f"{name}.weight"].reshape(len(bias), -1).T * gain, bias, scaling)

    def affine(self, x: str, matrix: NDArray, bias: NDArray, scaling: Scaling = "tensor") -> str:
        if scaling == "float" or not self.quantise:
            return self.op("Add", self.op("MatMul", x, matrix), bias)
        step = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / WEIGHT_LIMIT
        levels = np.rint(matrix / step).astype(np.int8)
        if scaling == "tensor":
            return self.op("DynamicQuantizeMatMul", x, levels, step, "", bias, domain=FUSED)
        peak = self.op("Max", self.op("ReduceMax", x, np.array([-1])), np.ones(1, np.float32))
        product = self.op("DynamicQuantizeMatMul", self.op("Div", x, peak), levels, step, domain=FUSED)
        return self.op("Add", self.op("Mul", product, peak), bias)

    def attention(self, query: str, key: str, value: str, heads: int) -> str:
        return self.op("MultiHeadAttention", query, key, value, num_heads=heads, domain=FUSED)

    def serialised(self, inputs: Shapes, outputs: Shapes) -> bytes:
        """Return the finished model, given the shapes of its named float values."""
        helper = self._onnx.helper
        ends = (
            [helper.make_tensor_value_info(name, self._onnx.TensorProto.FLOAT, own[name]) for name in own]
            for own in (inputs, outputs)
        )
        model = helper.make_model(
            helper.make_graph(self.nodes, "cotube", *ends, self.constants),
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(FUSED, 1)],
            ir_version=9,
        )
        return bytes(model.SerializeToString())


def kept(name: str, build: Callable[[], bytes]) -> Path:
    """Return a file in the user's cache folder, which is built unless a sound one is there."""
    path = user_cache_path("cotube", ensure_exists=True) / name
    seal = path.with_name(f"{name}.crc")

    def checksum() -> bytes:
        return b"%08x" % zlib.crc32(path.read_bytes())

    with FileLock(path.with_name(f"{name}.lock")):
        if not (path.is_file() and seal.is_file() and seal.read_bytes() == checksum()):
            with replacing(path) as temporary:
                temporary.write_bytes(build())
            with replacing(seal) as temporary:
                temporary.write_bytes(checksum())
    return path


def open_session(graph: Path | bytes, threads: int) -> Session:
    """Load a graph into ONNX Runtime, on the CPU."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    return lambda feeds: [session.run(None, feed) for feed in feeds]
