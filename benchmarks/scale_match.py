"""The match phase alone, on synthetic summaries. `scale.py` runs this file as a process and measures it."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from scenes import working

from cotube.arrays import unit
from cotube.jobs.extract import extract
from cotube.jobs.match import match
from cotube.jobs.outlines import Outline, Place
from cotube.jobs.records import fetch, store
from cotube.method.discovery.segments import Segment
from cotube.types import Source
from cotube.video import Chunk, discover

KINDS = 20
VARIETY = 0.7
"""The length of the noise that is added to each descriptor of length 1."""


def write_summaries(folder: Path, clip: Path, count: int, config: Path | None) -> None:
    """Store one segment for each of so many videos: the clip's own, varied into several kinds of object."""
    with working(folder, config, 1) as work:
        real = fetch(work.cache, extract(discover(clip).sources, work)[0].places[0].key, Segment)
    generator = np.random.default_rng(0)

    def varied(vectors: np.ndarray, video: int) -> np.ndarray:
        return unit(
            np.roll(vectors, video % KINDS, axis=-1) + VARIETY * unit(generator.normal(size=vectors.shape))
        )

    for video in range(count):
        candidates = replace(real.candidates, descriptors=varied(real.candidates.descriptors, video))
        store(
            work.cache,
            str(video),
            replace(real, embeddings=varied(real.embeddings, video), candidates=candidates),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("count", type=int)
    parser.add_argument("--label", default="")
    parser.add_argument("--config", type=Path)
    parser.add_argument("--workers", type=int, required=True)
    options = parser.parse_args()
    outlines = [
        Outline(
            Source(name, options.label, Path(name)), places=[Place(name, Chunk(1), 0, 0, 1, 0, np.zeros(4))]
        )
        for name in map(str, range(options.count))
    ]
    with working(options.folder, options.config, options.workers) as work:
        match(outlines, work)


if __name__ == "__main__":
    main()
