"""Accuracy on every instance, for each scene of field footage. Prints Markdown.

usage: python benchmarks/field.py FIELD -o RUNS [--hints] [--scenes NAME ...]

FIELD has scenes.csv, and for each scene clips/, truth.csv and hints.csv. Hinted frames count only for IDF1.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from scenes import field_scenes, table

import cotube


def figures(scene, result, hints):
    """Return F1, precision, recall, and F1 at an IoU of 0.75."""
    found, hinted = (
        {video.name: one.boxes_by_frame(video.name) for video in result.videos} for one in (result, hints)
    )
    count = Counter()
    for (video, frame), true in scene.truth.items():
        if frame not in hinted[video]:
            boxes = found[video].get(frame, np.empty((0, 4)))
            right, tight = (scene.right(boxes, true, threshold).sum() for threshold in (0.5, 0.75))
            count.update(found=len(boxes), true=len(true), right=right, tight=tight)
    half = (count["found"] + count["true"]) / 2
    shares = count["right"] / np.maximum([half, count["found"], count["true"]], 1)
    return 100 * np.append(shares, np.nan if scene.loose else count["tight"] / half)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("field", type=Path)
    parser.add_argument("-o", "--out", type=Path, required=True)
    parser.add_argument("--hints", action="store_true", help="give each scene its hints.csv")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--scenes", nargs="+")
    options = parser.parse_args()
    rows, groups = {}, defaultdict(list)
    for scene in field_scenes(options.field):
        if scene.name in (options.scenes or [scene.name]):
            hints = cotube.load(scene.folder / "hints.csv") if options.hints else cotube.Result()
            result = cotube.localize(
                scene.folder / "clips", options.out / scene.name, preset=options.preset, hints=hints
            )
            idf1 = None if scene.loose else cotube.evaluate(result, scene.folder / "truth.csv").idf1
            rows[scene.name] = np.append(figures(scene, result, hints), np.nan if idf1 is None else idf1)
            groups[scene.group].append(rows[scene.name])
    means = {
        f"**{name}**": np.nanmean(own, axis=0) for name, own in (groups | {"all": [*rows.values()]}).items()
    }
    table(["Scene", "F1", "Precision", "Recall", "F1 at 0.75", "IDF1"], rows | means)


if __name__ == "__main__":
    main()
