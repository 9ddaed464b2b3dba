"""Fit the head to crops, with NumPy alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cotube.arrays import sigmoid, unit
from cotube.method.detector.head import AXES, INPUTS, Head, Inputs, Projection, patch_centres, wanted_outputs
from cotube.method.detector.samples import SIDE, Crop
from cotube.runtime.job import advance
from cotube.types import Floats, Integers, Mask

WHITENING = 0.7
HIDDEN = 256
POSITIVES, NEGATIVES, HARD_NEGATIVES = 96, 192, 96
"""Patches in a batch."""
STEPS_PER_CROP = 3
RATE, DECAY, DROPOUT = 3e-3, 0.5, 0.2


@dataclass(frozen=True, eq=False)
class Patches:
    """The patches of B crops, with what the head should say of each."""

    features: np.ndarray
    """(B, h, w, F)"""
    targets: Floats
    """(B, h * w, 5)"""
    weights: Floats
    """(B, h * w) above 0 on an object."""
    background: Mask
    """(B, h * w)"""


def fit_projection(described: Sequence[tuple[Crop, Floats]], rng: np.random.Generator) -> Projection:
    """Find each layer's principal axes, on as many patches of the object as of the background."""
    picked = []
    for crop, tokens in described:
        on_object = wanted_outputs(crop.boxes, (SIDE, SIDE))[1] > 0
        for part in filter(len, (np.flatnonzero(on_object), np.flatnonzero(~on_object))):
            picked.append(tokens.reshape(-1, *tokens.shape[2:])[rng.choice(part, 64)])
    tokens, axes = np.concatenate(picked), []
    for layer, count in enumerate(AXES):
        variances, vectors = (x[..., ::-1] for x in np.linalg.eigh(np.cov(tokens[:, layer].T)))
        variances = np.maximum(variances, 1e-6)
        gains = variances ** (-WHITENING / 2)
        axes.append((vectors * gains / np.sqrt(np.mean((variances * gains**2)[:64])))[:, :count])
    return Projection(tokens.mean(axis=0), np.hstack(axes).astype(np.float32))


def labelled(described: Iterable[tuple[Crop, Floats]], projection: Projection) -> Patches:
    """Reduce the tokens of crops, and label their patches."""
    columns, limits = [], []
    for crop, tokens in described:
        advance(0)
        targets, weights = wanted_outputs(crop.boxes, (SIDE, SIDE))
        features = projection(tokens).astype(np.float16)
        columns.append((features, targets, weights, (weights == 0) & ~_within(crop.ignored)))
        limits.append(np.where(_within(crop.boxes), np.inf, crop.alike))
    patches = Patches(*map(np.stack, zip(*columns, strict=True)))
    if np.isfinite(limits).any():
        _spare_lookalikes(patches, np.array(limits))
    return patches


def _within(boxes: Floats) -> Mask:
    places = patch_centres((SIDE, SIDE))[:, None]
    return np.any(((places > boxes[:, :2] - 0.5) & (places < boxes[:, 2:] + 0.5)).all(axis=2), axis=1)


def _spare_lookalikes(patches: Patches, limits: Floats) -> None:
    """Take for background only the patches whose cosine with the object is within their (B, h * w) limits."""
    meaning = patches.features[..., sum(AXES[:2]) :].reshape(*patches.weights.shape, -1).astype(np.float32)
    meaning = unit(meaning - meaning.mean(axis=(0, 1)))
    prototype = unit(np.tensordot(patches.targets[..., 0] ** 2, meaning))
    patches.background[meaning @ prototype > limits] = False


def fit_head(patches: Patches, rng: np.random.Generator) -> Head:
    """Minimise cross-entropy on the heat and a smooth L1 loss on the box, by AdamW, with hard negatives."""
    inputs, targets, weights = (
        Inputs(patches.features),
        patches.targets.reshape(-1, 5),
        patches.weights.ravel(),
    )
    steps, shares = 120 + STEPS_PER_CROP * len(patches.features), weights.astype(float) + 1e-12
    positives = rng.choice(len(weights), (steps, POSITIVES), p=shares / shares.sum())
    background = patches.background.ravel()
    hard = negatives = np.flatnonzero(
        background if background.any() else targets[:, 0] <= targets[:, 0].min()
    )
    start = rng.normal(0, INPUTS**-0.5, (INPUTS, HIDDEN)), np.zeros(HIDDEN), rng.normal(0, 0.02, (HIDDEN, 5))
    parameters = [np.array(x, np.float32) for x in (*start, [-2, 0, 0, 0, 0])]
    head, means, squares = Head(*parameters), [0 * x for x in parameters], [0 * x for x in parameters]
    batch = POSITIVES + NEGATIVES + HARD_NEGATIVES
    dropout = ((rng.random((3 * batch, INPUTS)) > DROPOUT) / (1 - DROPOUT)).astype(np.float32)
    for step in range(steps):
        advance(0)
        if step and step % (steps // 4 + 1) == 0:
            hard = _hardest(head, inputs, negatives)
        chosen = np.concatenate(
            [positives[step], rng.choice(negatives, NEGATIVES), rng.choice(hard, HARD_NEGATIVES)]
        )
        given = inputs[chosen] * dropout[rng.integers(2 * batch) :][:batch]
        rate = RATE * min(1, (step + 1) / 20) * (1 - step / steps)
        gradients = _gradients(head, given, targets[chosen])
        for value, gradient, mean, square in zip(parameters, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.02 * (gradient**2 - square)
            value -= rate * (DECAY * value + mean / (np.sqrt(square) + 1e-8))
    return head


def _hardest(head: Head, inputs: Inputs, negatives: Integers) -> Integers:
    batches = np.array_split(negatives, len(negatives) // 4096 + 1)
    heat = np.concatenate([head.hidden(inputs[batch]) @ head.weights[:, 0] for batch in batches])
    return negatives[np.argsort(-heat, kind="stable")[: len(negatives) // 12 + 1]]


def _gradients(head: Head, inputs: Floats, targets: Floats) -> list[Floats]:
    """Backpropagate one batch, which begins with the positives."""
    hidden = head.hidden(inputs)
    outputs = hidden @ head.weights + head.bias
    errors = np.zeros_like(outputs)
    errors[:, 0] = 4 * (sigmoid(outputs[:, 0]) - targets[:, 0]) / len(inputs)
    misses = (10 * (outputs - targets)[:POSITIVES, 1:]).clip(-1, 1)
    errors[:POSITIVES, 1:] = misses * np.sqrt(targets[:POSITIVES, :1]) / (2 * POSITIVES)
    back = (errors @ head.weights.T) * (hidden > 0)
    return [inputs.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)]
