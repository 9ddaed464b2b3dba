"""SAM 2.1's image encoder and mask decoder as ONNX graphs, built straight from the publisher's weights."""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from cotube.networks.graph import Graph, Scaling
from cotube.types import Floats

TRAINING_SIDE = 1024
BASIS = "embedding.positional_embedding"
STRIDE = 16
WIDTH = 256
STAGES = ((1, 8), (2, 4), (7, 14), (2, 7))
"""The number of blocks in each stage of the encoder, and the greatest side of their windows."""
GLOBAL_BLOCKS = (5, 7, 9)
DECODER_HEADS = 8
MASKS = 4

Weights = Mapping[str, NDArray]


def encoded_places(places: Floats, basis: Floats) -> Floats:
    """Return the (..., 256) Fourier features of (..., 2) places, given in fractions of the picture."""
    angles = 2 * np.pi * (2 * places - 1) @ basis
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1).astype(np.float32)


def windowed(weights: Weights, side: int) -> dict[str, NDArray]:
    """Change the position embeddings, so that a small picture stands for the middle of a full-sized one.

    The network has only seen one step in position from cell to cell. With its embeddings squeezed onto a
    small picture instead, it fills a loose box whatever is in it.
    """
    full, name = TRAINING_SIDE // 4, "vision_encoder.backbone.pos_embed"
    middle = slice((full - side // 4) // 2, (full + side // 4) // 2)
    planes = [cv2.resize(plane, (full, full), interpolation=cv2.INTER_CUBIC) for plane in weights[name][0]]
    bases = {key: x * np.float32(side / TRAINING_SIDE) for key, x in weights.items() if key.endswith(BASIS)}
    return {**weights, **bases, name: np.stack(planes)[None, :, middle, middle].copy()}


def _feature_shapes(side: int) -> dict[str, tuple[int, ...]]:
    cells = side // STRIDE
    return {
        "embedding": (1, cells**2, WIDTH),
        "middle": (1, 2 * cells, 2 * cells, WIDTH // 4),
        "fine": (1, 4 * cells, 4 * cells, WIDTH // 8),
    }


def build_encoder(weights: Weights, side: int, *, quantise: bool = True) -> bytes:
    """Return a graph from (1, 3, side, side) `pixels` to the three feature maps that the decoder takes.

    Here and in `build_decoder`, the weights are those that `windowed` gives for this side.
    """
    graph, root, cells = Graph(weights, quantise), "vision_encoder.backbone", side // 4
    kernel, bias = (weights[f"{root}.patch_embed.projection.{part}"] for part in ("weight", "bias"))
    x = graph.op("Conv", "pixels", kernel, bias, strides=[4, 4], pads=[3] * 4)
    places, window = (weights[f"{root}.{name}"][0] for name in ("pos_embed", "pos_embed_window"))
    x = graph.op("Add", x, places + np.tile(window, [cells // window.shape[1]] * 2))
    x, levels, index = graph.op("Transpose", x, perm=[0, 2, 3, 1]), [], 0
    for stage, (blocks, span) in enumerate(STAGES):
        for block in range(blocks):
            pools = stage > 0 and block == 0
            own = STAGES[stage - 1][1] if pools else cells if index in GLOBAL_BLOCKS else span
            x = _block(graph, x, f"{root}.blocks.{index}", cells, min(own, cells), 2**stage, pools)
            cells, index = cells // 2 if pools else cells, index + 1
        levels.append(x)

    def neck(level: int) -> str:
        return graph.linear(levels[level], f"vision_encoder.neck.convs.{3 - level}", scaling="float")

    top = graph.op("Resize", neck(3), "", np.array([1, 2, 2, 1], np.float32), mode="nearest")
    unprompted = weights["no_memory_embedding"] + weights["prompt_encoder.no_mask_embed.weight"]
    embedding = graph.op("Add", graph.op("Add", neck(2), top), unprompted)
    graph.op("Identity", graph.reshape(embedding, 1, -1, WIDTH), output="embedding")
    for level, name in enumerate(("fine", "middle")):  # Two linear maps in a row are one.
        first, second = f"vision_encoder.neck.convs.{3 - level}", f"mask_decoder.conv_s{level}"
        inner, outer = (weights[f"{layer}.weight"][..., 0, 0] for layer in (first, second))
        bias = outer @ weights[f"{first}.bias"] + weights[f"{second}.bias"]
        graph.op("Identity", graph.affine(levels[level], (outer @ inner).T, bias, "float"), output=name)
    return graph.serialised({"pixels": (1, 3, side, side)}, _feature_shapes(side))


def _block(graph: Graph, x: str, name: str, cells: int, window: int, heads: int, pools: bool) -> str:
    """One Hiera block on a (1, cells, cells, D) map. One that `pools` halves the map and doubles D."""
    count, width = cells // window, len(graph.weights[f"{name}.layer_norm2.bias"])

    def pooled(values: str, side: int) -> str:
        pairs = graph.reshape(values, -1, side // 2, 2, side // 2, 2, width)
        return graph.op("ReduceMax", pairs, np.array([2, 4]), keepdims=0)

    def regrouped(values: str, *shape: int) -> str:
        return graph.op("Transpose", graph.reshape(values, *shape, -1), perm=[0, 2, 1, 3, 4])

    normed = graph.norm(x, f"{name}.layer_norm1")
    x = pooled(graph.linear(normed, f"{name}.proj"), cells) if pools else x
    windows = graph.reshape(regrouped(normed, count, window, count, window), count**2, window**2, -1)
    matrices, biases = (np.split(graph.weights[f"{name}.attn.qkv.{part}"], 3) for part in ("weight", "bias"))
    query, key, value = (graph.affine(windows, m.T, b) for m, b in zip(matrices, biases, strict=True))
    if pools:
        query, window = graph.reshape(pooled(query, window), count**2, -1, width), window // 2
    mixed = graph.linear(graph.attention(query, key, value, heads), f"{name}.attn.proj")
    side = count * window
    x = graph.op("Add", x, graph.reshape(regrouped(mixed, count, count, window, window), 1, side, side, -1))
    hidden = graph.op("Gelu", graph.linear(graph.norm(x, f"{name}.layer_norm2"), f"{name}.mlp.proj_in"))
    return graph.op("Add", x, graph.linear(hidden, f"{name}.mlp.proj_out", scaling="token"))


def build_decoder(weights: Weights, side: int, *, quantise: bool = True) -> bytes:
    """Return a graph from the encoder's maps and one (1, P, 256) `prompt` to masks.

    Its outputs are the (4, side / 4, side / 4) `logits`, and the (4,) `quality` that it expects of each.
    """
    graph, cells = Graph(weights, quantise), side // STRIDE
    own = np.concatenate([weights[f"mask_decoder.{n}.weight"] for n in ("obj_score_token", "iou_token")])
    learnt = np.concatenate([own, weights["mask_decoder.mask_tokens.weight"]])[None]
    centres = (np.stack(np.meshgrid(range(cells), range(cells)), axis=-1).reshape(1, -1, 2) + 0.5) / cells
    places = encoded_places(centres, weights["shared_image_embedding.positional_embedding"])
    tokens, image = _two_way(graph, graph.op("Concat", learnt, "prompt", axis=1), places)

    def token(index: int, name: str) -> str:
        x = graph.op("Gather", tokens, np.array(index), axis=1)
        for layer in "proj_in", "layers.0":
            x = graph.op("Relu", graph.linear(x, f"mask_decoder.{name}.{layer}", scaling="float"))
        return graph.linear(x, f"mask_decoder.{name}.proj_out", scaling="float")

    def enlarged(x: str, name: str, side: int) -> str:
        kernel, bias = (weights[f"mask_decoder.{name}.{part}"] for part in ("weight", "bias"))
        x = graph.affine(x, kernel.transpose(0, 2, 3, 1).reshape(len(kernel), -1), np.tile(bias, 4), "float")
        x = graph.op("Transpose", graph.reshape(x, side, side, 2, -1), perm=[0, 2, 1, 3])
        return graph.reshape(x, 1, 2 * side, 2 * side, -1)

    x = graph.op("Add", enlarged(image, "upscale_conv1", cells), "middle")
    x = graph.op("Gelu", graph.norm(x, "mask_decoder.upscale_layer_norm"))
    x = graph.op("Gelu", graph.op("Add", enlarged(x, "upscale_conv2", 2 * cells), "fine"))
    filters = [token(2 + mask, f"output_hypernetworks_mlps.{mask}") for mask in range(MASKS)]
    x = graph.op("Gemm", graph.op("Concat", *filters, axis=0), graph.reshape(x, -1, WIDTH // 8), transB=1)
    graph.op("Identity", graph.reshape(x, MASKS, 4 * cells, 4 * cells), output="logits")
    graph.op("Sigmoid", graph.reshape(token(1, "iou_prediction_head"), MASKS), output="quality")
    inputs = _feature_shapes(side) | {"prompt": (1, None, WIDTH)}
    return graph.serialised(inputs, {"logits": (MASKS, 4 * cells, 4 * cells), "quality": (MASKS,)})


def _two_way(graph: Graph, prompt: str, places: Floats) -> tuple[str, str]:
    """Let the prompt's tokens and the image attend to each other, and return both."""
    root, tokens, image = "mask_decoder.transformer", prompt, "embedding"

    def attended(name: str, query: str, key: str, value: str) -> str:
        parts = zip("qkv", (query, key, value), strict=True)
        scaling: Scaling = "float" if "self" in name else "tensor"
        query, key, value = (graph.linear(x, f"{name}.{part}_proj", scaling=scaling) for part, x in parts)
        return graph.linear(graph.attention(query, key, value, DECODER_HEADS), f"{name}.o_proj", 1.0, scaling)

    def added(x: str, change: str, name: str) -> str:
        return graph.norm(graph.op("Add", x, change), name, epsilon=1e-5)

    for index in range(2):
        layer = f"{root}.layers.{index}"
        if index:
            placed = graph.op("Add", tokens, prompt)
            change = attended(f"{layer}.self_attn", placed, placed, tokens)
            tokens = added(tokens, change, f"{layer}.layer_norm1")
        else:
            change = attended(f"{layer}.self_attn", tokens, tokens, tokens)
            tokens = graph.norm(change, f"{layer}.layer_norm1", epsilon=1e-5)
        keys = graph.op("Add", image, places)
        change = attended(f"{layer}.cross_attn_token_to_image", graph.op("Add", tokens, prompt), keys, image)
        tokens = added(tokens, change, f"{layer}.layer_norm2")
        hidden = graph.op("Relu", graph.linear(tokens, f"{layer}.mlp.proj_in"))
        tokens = added(tokens, graph.linear(hidden, f"{layer}.mlp.proj_out"), f"{layer}.layer_norm3")
        change = attended(f"{layer}.cross_attn_image_to_token", keys, graph.op("Add", tokens, prompt), tokens)
        image = added(image, change, f"{layer}.layer_norm4")
    query, keys = graph.op("Add", tokens, prompt), graph.op("Add", image, places)
    change = attended(f"{root}.final_attn_token_to_image", query, keys, image)
    return added(tokens, change, f"{root}.layer_norm_final_attn"), image
