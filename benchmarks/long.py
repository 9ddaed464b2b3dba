"""Speed on long footage beside TokenCut, in one run. Prints Markdown.

usage: python benchmarks/long.py CLIPS ... [--minutes N] [--visitor CLIP.mp4] [--frames N]

Each folder of CLIPS is drawn out to so many minutes, and run as a whole process with an empty cache,
learning included. --visitor also times a saved model on a fixed 1080p camera that CLIP crosses on one
frame in 50, beside decoding alone, and the three-second clip that it was learnt from.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import scale_inputs as inputs
from measure import hardware, measure
from scenes import table
from speed import peer_rate

from cotube.formats.run import read_record

DECODE = """
import sys, av
with av.open(sys.argv[1]) as file:
    file.streams.video[0].thread_type = "AUTO"
    for frame in file.decode(video=0):
        pass
"""
RARITY = 50


def timed(clips, out, *options):
    """Return the frames, seconds and megabytes of a run."""
    seconds, peak = measure([sys.executable, "-m", "cotube", "run", clips, "-o", out, "--label=x", *options])
    return sum(video.frame_count for video in read_record(out).videos), seconds, peak / 1e6


def visitor(clip, frames, folder):
    rows = {
        "A clip of three seconds": timed(inputs.long_video(folder, clip, inputs.SMALL, 72), folder / "short")
    }
    timed(inputs.fixed_camera(folder, clip, 3 * inputs.PIECE, 3), folder / "learnt")
    camera = inputs.fixed_camera(folder, clip, frames, RARITY)
    rows["A rare visitor, with --model"] = timed(camera, folder / "visitor", "--model", folder / "learnt")
    seconds, peak = measure([sys.executable, "-c", DECODE, camera])
    return rows | {"The same, decoding alone": (frames, seconds, peak / 1e6)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--visitor", type=Path)
    parser.add_argument("--frames", type=int, default=6000)
    options = parser.parse_args()
    rows = {}
    with TemporaryDirectory() as scratch:
        peer = peer_rate(options.clips[0], Path(scratch, "peer"), 30)
        for number, clips in enumerate(options.clips):
            (folder := Path(scratch, str(number))).mkdir()
            rows[clips.parent.name] = timed(inputs.prolonged(folder, clips, options.minutes), folder / "out")
        rows |= visitor(options.visitor, options.frames, Path(scratch)) if options.visitor else {}
    print(f"{hardware()} TokenCut: {peer:.1f} frames a second.\n")
    figures = {name: (*own, own[0] / own[1], own[0] / own[1] / peer) for name, own in rows.items()}
    table(["Input", "Frames", "Seconds", "Peak MB", "Frames/s", "x TokenCut"], figures)


if __name__ == "__main__":
    main()
