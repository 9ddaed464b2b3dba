"""TrackEval's figures for sets of videos, from JSON to JSON. Run by the readers' Python."""

import json
import sys

import numpy as np
from trackeval.datasets._base_dataset import _BaseDataset
from trackeval.metrics import CLEAR, HOTA, Identity


def sequence(frames):
    """Take each frame's true and found rows of identity and corners."""
    sides = [[np.array(frame[side], float).reshape(-1, 5) for frame in frames] for side in (0, 1)]
    overlaps = _BaseDataset._calculate_box_ious
    similarity = [overlaps(a[:, 1:], b[:, 1:], "x0y0x1y1") for a, b in zip(*sides, strict=True)]
    data = {"num_timesteps": len(frames), "similarity_scores": similarity}
    for name, rows in zip(("gt", "tracker"), sides, strict=True):
        known = np.unique(np.concatenate(rows)[:, 0])
        data[f"{name}_ids"] = [np.searchsorted(known, own[:, 0]) for own in rows]
        data[f"num_{name}_ids"], data[f"num_{name}_dets"] = len(known), sum(map(len, rows))
    return data


def figures(videos):
    hota, clear, identity = (
        metric.combine_sequences({n: metric.eval_sequence(sequence(one)) for n, one in enumerate(videos)})
        for metric in (HOTA(), CLEAR({"PRINT_CONFIG": False}), Identity({"PRINT_CONFIG": False}))
    )
    return [100 * identity["IDF1"], 100 * hota["HOTA"].mean(), int(clear["IDSW"])]


print(json.dumps([figures(videos) for videos in json.load(sys.stdin)]))
