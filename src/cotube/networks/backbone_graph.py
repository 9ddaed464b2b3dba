"""DINOv2 with registers as an ONNX graph, built straight from the publisher's weights."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from cotube.networks.graph import Graph
from cotube.networks.weights import FULL_DEPTH, HEAD_WIDTH


def build_graph(weights: Mapping[str, NDArray], depth: int = FULL_DEPTH, *, quantise: bool = True) -> bytes:
    """Return a graph of the first `depth` layers, for any patch grid.

    Its inputs are `patches` (1, N, 588) and their `positions` (1, N, D). Its outputs are the final
    `tokens`, the last layer's `queries` and `keys`, and the normalised input of three inner layers,
    which say better where an object ends.
    Each is (1, 5 + N, D): the class token, four registers, then the patches.
    """
    graph = Graph(weights, quantise)
    width = len(weights["layernorm.bias"])
    class_token = weights["embeddings.cls_token"] + weights["embeddings.position_embeddings"][:, :1]
    x = graph.linear("patches", "embeddings.patch_embeddings.projection", scaling="float")
    x = graph.op("Add", x, "positions")
    x = graph.op("Concat", class_token, weights["embeddings.register_tokens"], x, axis=1)
    for index in range(depth):
        layer = f"encoder.layer.{index}"
        normed = graph.norm(x, f"{layer}.norm1", output=f"layer{index}")
        query, key, value = (
            graph.linear(normed, f"{layer}.attention.attention.{part}") for part in ("query", "key", "value")
        )
        mixed = graph.attention(query, key, value, width // HEAD_WIDTH)
        gain = weights[f"{layer}.layer_scale1.lambda1"]
        x = graph.op("Add", x, graph.linear(mixed, f"{layer}.attention.output.dense", gain))
        hidden = graph.op("Gelu", graph.linear(graph.norm(x, f"{layer}.norm2"), f"{layer}.mlp.fc1"))
        gain = weights[f"{layer}.layer_scale2.lambda1"]
        # A register's activations here dwarf the patches', which one scale for all would round to zero.
        x = graph.op("Add", x, graph.linear(hidden, f"{layer}.mlp.fc2", gain, scaling="token"))
    graph.norm(x, "layernorm" if depth == FULL_DEPTH else f"encoder.layer.{depth}.norm1", output="tokens")
    graph.op("Identity", query, output="queries")
    graph.op("Identity", key, output="keys")
    patch_depth = weights["embeddings.patch_embeddings.projection.weight"][0].size
    inputs = {"patches": [1, None, patch_depth], "positions": [1, None, width]}
    inner = np.linspace(min(2, depth - 3), depth, 4).astype(int)[:-1]
    outputs = "tokens", "queries", "keys", *(f"layer{index}" for index in inner)
    return graph.serialised(inputs, dict.fromkeys(outputs, (1, None, width)))
