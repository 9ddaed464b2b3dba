"""Fit the objectness that chooses seed boxes, and score the seeds on each scene when it is left out.

usage: python benchmarks/fit_objectness.py FIELD [SET ...] -o RUNS [--skip NAME ...] [--write]

FIELD is as in field.py. The SETs have one large object a frame, and are always fitted on. Skip the scenes
whose true boxes are not the only fair answer. --write replaces cotube's objectness.json.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scenes import Scene, discovered, field_scenes, table, working

from cotube.arrays import sigmoid
from cotube.boxes import iou, padded
from cotube.jobs.records import fetch
from cotube.method.discovery import objectness, seeds
from cotube.method.discovery.objectness import Objectness
from cotube.method.discovery.pooling import Proposed
from cotube.method.discovery.proposals import FEATURES

HIDDEN, STEPS, BATCH = 8, 1000, 512
NOISE = 0.45
"""Added to the standardised inputs, since there are few scenes."""
SET_WEIGHT = 0.3
"""Of a SET, against a scene."""
WITHOUT = {
    "The segmenter's opinion": ("quality", "votes", "consensus", "unsegmented"),
    "Change": ("change", "aligned change"),
    "Salience and motion": ("common", "salience", "motion"),
}
"""The inputs that each row of the second table does without."""
RULES = {
    "Likeness across keyframes": {"LIKENESS": 0},
    "Scenery's small say": {"STILL": 1},
    "Parting groups": {"GROUP": 1},
}


def keyframes(scene, out):
    """Return the proposals and true boxes of the sampled keyframes, by label and video."""
    with working(out / scene.name) as work:
        outlines, sampled, _ = discovered(scene, work)
    names = {outline.identity: outline.source.name for outline in outlines}
    labels = []
    for own in sampled.values():
        videos = defaultdict(list)
        for one in own:
            truth = [scene.truth.get((names[one.video], frame)) for frame in one.frames]
            videos[one.video] += zip(fetch(work.cache, one.key, list[Proposed]), truth, strict=True)
        labels.append(list(videos.values()))
    return labels


def examples(scene, labels):
    """Return the inputs, and targets that rise from 0 to 1 with the IoU."""
    rows = []
    for frame, true in (pair for videos in labels for video in videos for pair in video):
        if true is not None and frame.proposals:
            true = np.vstack([true, padded(true, -0.17)]) if scene.loose else true
            best = iou(frame.proposals.boxes[:, None], true).max(axis=1, initial=0)
            rows.append(np.column_stack([frame.proposals.features, np.interp(best, (0.4, 0.85), (0, 1))]))
    return np.vstack([np.empty((0, len(FEATURES) + 1)), *rows])


def fit(data, without=()):
    """Minimise the cross-entropy by Adam, with each scene weighing the same."""
    rng, rows = np.random.default_rng(0), np.vstack(list(data.values()))
    weights = np.concatenate(
        [np.full(len(x), (1 if scene.group else SET_WEIGHT) / max(len(x), 1)) for scene, x in data.items()]
    )
    mean = rows[:, :-1].mean(axis=0)
    gains = [not name.startswith(without) for name in FEATURES] / (rows[:, :-1].std(axis=0) + 1e-3)
    parameters = [
        rng.normal(0, len(FEATURES) ** -0.5, (len(FEATURES) + 1, HIDDEN)),
        np.append(rng.normal(0, 0.1, HIDDEN), -2),
    ]
    hidden, output = parameters
    means, squares = ([0 * x for x in parameters] for _ in range(2))
    for step, batch in enumerate(rows[rng.choice(len(rows), (STEPS, BATCH), p=weights / weights.sum())]):
        given = (batch[:, :-1] - mean) * gains + rng.normal(0, NOISE, (BATCH, len(FEATURES)))
        given = np.column_stack([given, np.ones(BATCH)])
        units = np.column_stack([np.maximum(given @ hidden, 0), np.ones(BATCH)])
        errors = (sigmoid(units @ output) - batch[:, -1]) / BATCH
        gradients = given.T @ (np.outer(errors, output) * (units > 0))[:, :-1], units.T @ errors
        for value, gradient, first, second in zip(parameters, gradients, means, squares, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.02 * (gradient**2 - second)
            value -= 0.01 * (1 - step / STEPS) * (0.1 * value + first / (np.sqrt(second) + 1e-8))
    scaled = hidden[:-1] * gains[:, None]
    return Objectness(np.vstack([scaled, hidden[-1] - mean @ scaled]).round(3), output.round(3))


def f1(scene, labels, model):
    right = total = 0
    for videos in labels:
        chosen = seeds.seeds([[frame for frame, _ in video] for video in videos], model)
        for video, own in zip(videos, chosen, strict=True):
            for (_, true), sample in zip(video, own.samples, strict=True):
                if true is not None:
                    right, total = (
                        right + scene.right(sample.boxes, true).sum(),
                        total + len(sample.boxes) + len(true),
                    )
    return 200 * right / total


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("field", type=Path)
    parser.add_argument("sets", type=Path, nargs="*")
    parser.add_argument("-o", "--out", type=Path, required=True)
    parser.add_argument("--skip", nargs="+", default=[])
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    scenes = [scene for scene in field_scenes(options.field) if scene.name not in options.skip]
    frames = {scene: keyframes(scene, options.out) for scene in [*scenes, *map(Scene, options.sets)]}
    data = {scene: examples(scene, labels) for scene, labels in frames.items()}

    def left_out(without=()):
        models = (
            fit({other: x for other, x in data.items() if other is not scene}, without) for scene in scenes
        )
        return [f1(scene, frames[scene], model) for scene, model in zip(scenes, models, strict=True)]

    model = fit(data)
    rows = {one.name: (own, f1(one, frames[one], model)) for one, own in zip(scenes, left_out(), strict=True)}
    table(
        ["Scene", "Seeds' F1, left out", "Fitted on all"], rows | {"Mean": np.mean([*rows.values()], axis=0)}
    )
    rows = {name: [np.mean(left_out(without))] for name, without in WITHOUT.items()}
    for name, constants in RULES.items():
        with patch.multiple(seeds, **constants):
            rows[name] = [np.mean(left_out())]
    print()
    table(["Without", "Seeds' F1, left out"], rows)
    if options.write:
        named = dict(
            zip([*FEATURES, "bias"], model.hidden.tolist(), strict=True), output=model.output.tolist()
        )
        lines = ",\n".join(f" {json.dumps(name)}: {json.dumps(values)}" for name, values in named.items())
        Path(objectness.__file__).with_suffix(".json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
