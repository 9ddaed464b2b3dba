"""Fit the scores of boxes and frames, and report them on each scene when it is left out.

usage: python benchmarks/fit_confidence.py FIELD RUNS [--hinted RUNS] [--sets SET ...] [--write]
       python benchmarks/fit_confidence.py FIELD RUNS --paper [--sets SET ...] [--write]

RUNS has a finished run, with its cache, for each scene or set to fit on, as field.py and accuracy.py
leave them. --write replaces those weights in cotube's confidence.json.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scenes import Scene, auroc, field_scenes, table, working
from scipy.optimize import linear_sum_assignment

import cotube
from cotube.arrays import sigmoid
from cotube.formats.hints import stored_hints
from cotube.jobs import paper
from cotube.jobs.extract import extract
from cotube.jobs.link import LinkJob, Searched, latest_key, tracks_of
from cotube.jobs.match import match
from cotube.jobs.records import fetch
from cotube.method import logistic
from cotube.method.paper import localizer
from cotube.method.tracking import selection
from cotube.runtime.cache import Cache
from cotube.video import discover

RIDGE = 0.02
"""On the weights of standardised features, since there are few scenes."""
SET_WEIGHT = 0.6
"""Of a SET, against a scene."""
FOUND = 0.3
"""The IoU above which an instance is not missing."""


@dataclass(frozen=True, eq=False)
class Examples:
    scene: Scene
    group: str
    names: list[str]
    features: np.ndarray
    targets: np.ndarray


def examples(scene, group, rows):
    """Take rows of named features and their targets, which are NaN where the truth does not tell."""
    names, targets = list(rows[0][0]), np.concatenate([own for _, own in rows])
    features = np.vstack([np.column_stack([own[name] for name in names]) for own, _ in rows])
    return Examples(scene, group, names, features[~np.isnan(targets)], targets[~np.isnan(targets)] > 0)


def rightness(scene, truth, tracks):
    """Return 1 for each box of each track that is matched to a true one, 0 for the others, or NaN."""
    own, by_frame = [np.full(len(track.frames), np.nan) for track in tracks], defaultdict(list)
    for index, track in enumerate(tracks):
        for row, frame in enumerate(track.frames.tolist()):
            by_frame[frame].append((index, row))
    for frame in by_frame.keys() & truth.keys():
        boxes = np.array([tracks[index].boxes[row] for index, row in by_frame[frame]])
        for (index, row), right in zip(by_frame[frame], scene.right(boxes, truth[frame]), strict=True):
            own[index][row] = right
    return own


def completeness(scene, truth, tracks, frames):
    by_frame = defaultdict(list)
    for track in tracks:
        for frame, box in zip(track.frames.tolist(), track.boxes, strict=True):
            by_frame[frame].append(box)

    def complete(frame):
        fits = scene.fits(np.reshape(by_frame[frame], (-1, 4)), truth[frame]) > FOUND
        return fits[linear_sum_assignment(fits, maximize=True)].sum() == len(truth[frame])

    return np.array([complete(frame) if frame in truth else np.nan for frame in frames], float)


def relinked(scene, group, out):
    """Link a run again, and return the examples of its boxes and of its frames."""
    cache, hints, boxes, frames, truth = Cache(out), stored_hints(out), [], [], {}
    box_features, frame_features = selection.box_features, selection.frame_features

    def of_boxes(linked, *rest):
        own = box_features(linked, *rest)
        boxes.extend(zip(own, rightness(scene, truth, [one.track for one in linked]), strict=True))
        return own

    def of_frames(tracks, seen, *rest):
        numbers = range(seen.frames[0], seen.frames[-1] + 1)
        frames.append((frame_features(tracks, seen, *rest), completeness(scene, truth, tracks, numbers)))
        return frames[-1][0]

    with patch.multiple(selection, box_features=of_boxes, frame_features=of_frames):
        for video in cotube.load(out).videos:
            own = hints.hints_by_frame(video.name)
            truth = {at: x for (name, at), x in scene.truth.items() if name == video.name and at not in own}
            tracks_of(LinkJob(cache, "", fetch(cache, latest_key(video.name), Searched), own))
    return examples(scene, group, boxes), examples(scene, group, frames)


def as_the_paper(scene, group, out):
    """Return the examples of the boxes of a run of the paper's preset, which is linked again."""
    rows, link = [], localizer.link

    def noting(*arguments):
        with patch.object(localizer, "chances", wraps=logistic.chances) as asked:
            track = link(*arguments)
        rows.append((asked.call_args.args[1], track))
        return track

    found = []
    with working(out, preset="paper") as work, patch.object(localizer, "link", noting):
        videos = extract(discover((scene.folder / "clips").resolve()).sources, work)
        located = paper.locate(videos, match(videos, work), cotube.Result(), {}, work)
        for video, job in paper.link_jobs(videos, located, cotube.Result(), work).items():
            paper.link_video(job)
            truth = {at: x for (name, at), x in scene.truth.items() if name == video.source.name}
            found += [(features, rightness(scene, truth, [track])[0]) for features, track in rows]
            rows.clear()
    return examples(scene, group, found)


def fit(data):
    """Return the weights of a logistic regression by Newton's method, with each scene weighing the same."""
    features, targets = (
        np.vstack([one.features for one in data]),
        np.concatenate([one.targets for one in data]),
    )
    weights = np.concatenate(
        [np.full(len(x.targets), (1 if x.scene.group else SET_WEIGHT) / len(x.targets)) for x in data]
    )
    weights /= weights.sum()
    mean = weights @ features
    spread = np.sqrt(weights @ (features - mean) ** 2) + 0.01
    given = np.column_stack([(features - mean) / spread, np.ones(len(features))])
    ridge, solution = np.diag([RIDGE] * len(mean) + [1e-9]), np.zeros(len(mean) + 1)
    for _ in range(10):
        chance = sigmoid(given @ solution)
        curvature = (given.T * weights * chance * (1 - chance)) @ given + ridge
        solution -= np.linalg.solve(curvature, given.T @ (weights * (chance - targets)) + ridge @ solution)
    return np.append(solution[:-1] / spread, solution[-1] - mean @ (solution[:-1] / spread))


def report(title, data):
    """Print the figures of each group, with every scene scored by weights that were fitted without it."""
    groups = defaultdict(list)
    for scene in dict.fromkeys(one.scene for one in data):
        weights = fit([one for one in data if one.scene is not scene])
        for one in (one for one in data if one.scene is scene):
            groups[one.group].append((sigmoid(one.features @ weights[:-1] + weights[-1]), one.targets))
    rows = {}
    for name, own in (groups | {"all": [pair for pairs in groups.values() for pair in pairs]}).items():
        shares = [
            [mean(right), mean(right[chance >= 0.5]), mean(chance[right] >= 0.5)] for chance, right in own
        ]
        chance, right = map(np.concatenate, zip(*own, strict=True))
        rows[name] = [*100 * np.nanmean(shares, axis=0), 100 * auroc(chance, right)]
    table(
        [title, "Right", "Right, of those at 0.5 or more", "At 0.5 or more, of the right", "100 x AUROC"],
        rows,
    )
    print()


def mean(values):
    return values.mean() if len(values) else np.nan


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("field", type=Path)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--hinted", type=Path)
    parser.add_argument("--sets", type=Path, nargs="+", default=[])
    parser.add_argument("--paper", action="store_true")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    scenes = [*field_scenes(options.field), *map(Scene, options.sets)]
    runs = [(one, one.group or "one large object", options.runs / one.name) for one in scenes]
    runs += [(one, "with hints", options.hinted / one.name) for one in scenes if options.hinted]
    runs = [run for run in runs if run[2].exists()]
    stored = logistic.fitted()  # Each estimate's examples are made with the one before in place.
    for index, estimate in enumerate(["paper"] if options.paper else ["box", "frame"]):
        data = [as_the_paper(*run) if options.paper else relinked(*run)[index] for run in runs]
        report(estimate.capitalize(), data)
        stored[estimate] = dict(zip([*data[0].names, "bias"], fit(data).round(2).tolist(), strict=True))
    if options.write:
        Path(logistic.__file__).with_name(logistic.FILE).write_text(json.dumps(stored, indent=1) + "\n")


if __name__ == "__main__":
    main()
