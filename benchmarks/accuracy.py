"""Accuracy on several sets, and how well the score foretells a hit. Prints Markdown and draws a plot.

usage: python benchmarks/accuracy.py SET ... -o DIR [--config FILE] [--no-labels] [--hint] [--plot FILE]

Each SET has clips/ and truth.csv, and is run with --main-instance. One whose name is "stills" is run with
--stills. DIR keeps a run for each set, so that another call reuses the first phase.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scenes import auroc

import cotube
from cotube.evaluation import frame_overlaps


def scored_rows(result, truth):
    """Return (score, hit) for each row on a frame whose truth is known. A box on an empty frame misses."""
    overlaps = frame_overlaps(result, truth)
    return [
        (score, overlaps.get(tube.video, {}).get(frame, 0) > 0.5)
        for tube in result.tubes
        for frame, score in zip(tube.frames.tolist(), tube.scores.tolist(), strict=True)
        if frame in overlaps.get(tube.video, ()) or frame in truth.empty.get(tube.video, ())
    ]


def one_hint_a_label(truth):
    """Take the true box on the middle frame of each label's first video."""
    firsts = {name.split("/")[0]: tubes[0] for name, tubes in sorted(truth.tubes_by_video.items())[::-1]}
    tubes = []
    for tube in firsts.values():
        middle = [len(tube.frames) // 2]
        tubes.append(
            replace(tube, **{n: getattr(tube, n)[middle] for n in ("frames", "times", "boxes", "scores")})
        )
    return cotube.Result(tubes=tuple(tubes))


def group_quality(result):
    """Compare the pairs of videos that share a group with those that share a folder."""
    folders = defaultdict(list)
    for video in result.videos:
        folders[video.name.split("/")[0]].append(video.name)
    found, true = (
        {pair for group in groups for pair in combinations(sorted(group), 2)}
        for groups in (result.groups, folders.values())
    )
    right = len(found & true)
    return f"{len(result.groups)} groups; of {len(found)} pairs found, {right} are among the {len(true)} true"


def plot(scores, hits, path):
    bins = np.digitize(scores, [0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95])
    figure, axes = plt.subplots(figsize=(4.4, 4), layout="constrained")
    points = np.array([(scores[bins == one].mean(), hits[bins == one].mean()) for one in np.unique(bins)])
    axes.plot([0, 1], [0, 1], ":", color="tab:gray")
    axes.plot(*points.T, "o-")
    for point, count in zip(points, np.unique(bins, return_counts=True)[1], strict=True):
        axes.annotate(f"{count:,}", point, (4, -11), textcoords="offset points", fontsize=8)
    axes.set(xlabel="Mean score (rows in each bin beside it)", ylabel="Share of hits")
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("-o", "--out", type=Path, required=True)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--config", type=Path)
    parser.add_argument("--no-labels", action="store_true")
    parser.add_argument("--hint", action="store_true", help="give one right hint for each label")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    print("| Set | CorLoc | at 0.75 | IoU | False boxes | AUROC |\n| --- |" + " ---: |" * 5)
    pooled, notes = [], []
    for folder in options.sets:
        truth, out = cotube.load(folder / "truth.csv"), options.out / folder.name
        result = cotube.localize(
            folder / "clips",
            out,
            preset=options.preset,
            config=options.config,
            all_instances=False,
            no_labels=options.no_labels,
            stills=folder.name == "stills",
            hints=one_hint_a_label(truth) if options.hint else None,
        )
        if options.hint:
            (out / "hints.csv").unlink()
        scores, rows = cotube.evaluate(result, truth), np.array(scored_rows(result, truth))
        false = "" if scores.false_boxes is None else f"{scores.false_boxes:.1f}"
        figures = f"{scores.corloc:.1f} | {scores.corloc75:.1f} | {scores.iou:.1f} | {false}"
        print(f"| {folder.name} | {figures} | {auroc(rows[:, 0], rows[:, 1] > 0):.2f} |", flush=True)
        pooled.append(rows)
        notes += [f"{folder.name}: {group_quality(result)}."] if options.no_labels else []
    scores, hits = np.concatenate(pooled).T
    print(f"\nPooled AUROC: {auroc(scores, hits > 0):.3f} on {len(hits):,} rows.", *notes, sep="\n")
    if options.plot:
        plot(scores, hits > 0, options.plot)


if __name__ == "__main__":
    main()
