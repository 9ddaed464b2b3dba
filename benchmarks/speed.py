"""Speed and accuracy of each preset beside TokenCut, in one run. Prints Markdown and draws a plot.

usage: python benchmarks/speed.py SET [--presets NAME ...] [--every N] [--rounds N] [--plot FILE] [--keep DIR]

SET has clips/ and truth.csv. Each preset is a whole process with an empty result cache. TokenCut costs
the same on every frame, so it is timed and scored on every Nth, without its start-up and decoding.
All of them take turns for several rounds, and each figure is the median.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
from loky import cpu_count
from measure import hardware, measure

import cotube
from cotube.video import discover, read

STEPS = ("Extracting", "Discovering", "Learning", "Detecting", "Locating")
PEER, CEILING = "TokenCut", "Decoding alone"
TITLES = ["", "Frames/s", "x TokenCut", "Range", "CorLoc", "at 0.75", "IoU", "Total s", *STEPS, "Peak MB"]
RUN = """
import json, sys, time, cotube
clips, out, preset = sys.argv[1:]
steps = {}
def progress(step, done, total):
    steps.setdefault(step, [time.perf_counter()] * 2)[1] = time.perf_counter()
cotube.localize(clips, out, preset=preset, all_instances=False, progress=progress)
with open(f"{out}/steps.json", "w") as file:
    json.dump({step: stop - start for step, (start, stop) in steps.items()}, file)
"""


def decoding(clips):
    """Return the number of frames, and how many a second all cores decode."""
    started = time.perf_counter()
    with ThreadPoolExecutor(cpu_count()) as pool:
        frames = sum(pool.map(lambda source: sum(1 for _ in read(source)), discover(clips).sources))
    return frames, frames / (time.perf_counter() - started)


def sampled(truth, every):
    """Keep the true boxes of every Nth frame."""
    tubes = []
    for tube in truth.tubes:
        kept = tube.frames % every == 0
        columns = {name: getattr(tube, name)[kept] for name in ("frames", "times", "boxes", "scores")}
        tubes += [replace(tube, **columns)] if kept.any() else []
    return replace(truth, tubes=tuple(tubes), empty={})


def plot(points, ceiling, path):
    figure, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
    for name, (speed, corloc) in points.items():
        axes.plot(speed, corloc, "o", color="tab:gray" if name == PEER else "tab:blue")
        axes.annotate(name, (speed, corloc), (5, 5), textcoords="offset points")
    axes.axvline(ceiling, color="tab:gray", linestyle=":", label="decoding alone")
    axes.set(xscale="log", xlabel="Frames a second", ylabel="CorLoc")
    axes.margins(0.12)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)


def peer_rate(clips, out, every):
    """Return the frames a second of TokenCut."""
    command = [sys.executable, Path(__file__).with_name("tokencut.py"), clips, out, f"--every={every}"]
    return json.loads(subprocess.check_output(command))["fps"]


def timed_round(clips, folder, presets, every):
    """Return each contender's frames a second, and for a preset its seconds, steps and megabytes too."""
    frames, ceiling = decoding(clips)
    figures = {PEER: [peer_rate(clips, folder / PEER, every)]}
    for preset in presets:
        seconds, peak = measure([sys.executable, "-c", RUN, clips, folder / preset, preset])
        steps = json.loads((folder / preset / "steps.json").read_text())
        figures[preset] = [frames / seconds, seconds, *(steps.get(step, 0) for step in STEPS), peak / 1e6]
    return figures | {CEILING: [ceiling]}


def row(cells):
    print("|", " | ".join(cells + [""] * (len(TITLES) - len(cells))), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--presets", nargs="+", default=["fast", "default", "paper"])
    parser.add_argument("--every", type=int, default=16)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--plot", type=Path, default=Path("speed.png"))
    parser.add_argument("--keep", type=Path, help="a new folder to leave the runs in")
    options = parser.parse_args()
    clips, truth = options.set / "clips", cotube.load(options.set / "truth.csv")
    rounds, scores = defaultdict(list), {}
    with TemporaryDirectory() as scratch:
        for number in range(options.rounds):
            folder = (options.keep or Path(scratch)) / str(number)
            for name, figures in timed_round(clips, folder, options.presets, options.every).items():
                rounds[name].append(figures)
        scores[PEER] = cotube.evaluate(
            cotube.load(folder / PEER / "boxes.csv"), sampled(truth, options.every)
        )
        scores |= {preset: cotube.evaluate(folder / preset, truth) for preset in options.presets}
    print(hardware(), end="\n\n")
    row(TITLES)
    row(["---"] + ["---:"] * (len(TITLES) - 1))
    speeds = {name: np.array(figures)[:, 0] for name, figures in rounds.items()}
    for name, figures in rounds.items():
        ratios, (speed, *rest) = speeds[name] / speeds[PEER], np.median(figures, axis=0)
        cells = [
            name,
            f"{speed:.3g}",
            f"{np.median(ratios):.1f}",
            f"{ratios.min():.0f} to {ratios.max():.0f}",
        ]
        cells += (
            [f"{x:.1f}" for x in (one.corloc, one.corloc75, one.iou)] if (one := scores.get(name)) else []
        )
        row(cells + [f"{x:.1f}" for x in rest[:-1]] + [f"{x:.0f}" for x in rest[-1:]])
    points = {name: (np.median(speeds[name]), one.corloc) for name, one in scores.items()}
    plot(points, np.median(speeds[CEILING]), options.plot)


if __name__ == "__main__":
    main()
