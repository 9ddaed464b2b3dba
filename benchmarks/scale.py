"""How time, memory and the cache grow with the footage. Prints Markdown.

    python benchmarks/scale.py CLIP.mp4 --frames 8640 --videos 100

That reaches an hour of 1080p and 1,000 videos. CLIP is any short video with one clear object. Each
figure is for a whole process, with an empty result cache.
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import scale_inputs as inputs
import scale_match
from measure import hardware, measure

from cotube import intake
from cotube.formats.run import read_record
from cotube.presets import features_for
from cotube.runtime.cache import Cache

CASES = ("length", "4k", "number", "folder", "match")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("clip", type=Path)
    add("--cases", nargs="+", choices=CASES, default=CASES)
    add("--frames", type=int, default=1080, help="N, for the videos of N and 10 N frames (%(default)s)")
    add("--videos", type=int, default=100, help="N, for the folders of N and 10 N videos (%(default)s)")
    add("--short", type=int, default=60, help="frames of each short video, and of the 4K clip (%(default)s)")
    add("--matched", type=int, nargs="+", default=[100, 1000, 10_000], help="videos to match %(default)s")
    add("--config", type=Path, help="a settings file for every run")
    add("--workers", type=int, default=2, help="(%(default)s)")
    add("--scratch", type=Path, help="where the inputs go, each until it is measured")
    return parser.parse_args()


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*titles: str) -> None:
    print()
    row(*titles)
    row("---", *["---:"] * (len(titles) - 1))


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.{0 if size > 1e7 else 1}f} MB"


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.flags = [
            "--workers",
            str(options.workers),
            *(["--config", options.config] * bool(options.config)),
        ]

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with TemporaryDirectory(dir=self.options.scratch) as folder:
            yield Path(folder)

    def run(self, title: str, clips: Path, baseline: float | None = None) -> float:
        """Measure `cotube run`, print its row, and return its seconds."""
        out = clips.with_name("out")
        command = [sys.executable, "-m", "cotube", "run", clips, "-o", out, "--device", "cpu", *self.flags]
        seconds, peak = measure(command)
        frames = sum(video.frame_count for video in read_record(out).videos)
        self.show(title, frames, seconds, baseline, megabytes(peak), megabytes(Cache(out).size()))
        return seconds

    @staticmethod
    def show(title: str, frames: int, seconds: float, baseline: float | None, *sizes: str) -> None:
        ratio = f"{seconds / baseline:.1f} x" if baseline else ""
        row(title, f"{frames:,}", f"{seconds:,.1f} s", ratio, f"{frames / seconds:,.1f}", *sizes)

    def runs(self) -> None:
        clip, cases, frames = self.options.clip, self.options.cases, self.options.frames
        heading("Input", "Frames", "Time", "Against the row above", "Frames a second", "Peak memory", "Cache")
        seconds = None
        for length in (frames, 10 * frames) if "length" in cases else ():
            with self.scratch() as folder:
                seconds = self.run(
                    "One 1080p video", inputs.long_video(folder, clip, inputs.HD, length), seconds
                )
        if "4k" in cases:
            with self.scratch() as folder:
                self.run("One 4K clip", inputs.long_video(folder, clip, inputs.UHD, self.options.short))
        seconds = None
        for count in (self.options.videos, 10 * self.options.videos) if "number" in cases else ():
            with self.scratch() as folder:
                clips = inputs.short_videos(folder, clip, count, self.options.short)
                seconds = self.run(f"Short 480p videos: {count:,}", clips, seconds)
        if "folder" in cases:
            with self.scratch() as folder:
                self.run("A folder of 1080p JPEG frames", inputs.frame_folder(folder, clip, frames))

    def match(self) -> None:
        heading("Videos matched", "Time, one label", "Peak memory", "Time, no labels", "Peak memory")
        for count in self.options.matched:
            with self.scratch() as folder:
                sample = inputs.long_video(folder, self.options.clip, inputs.SMALL, self.options.short)
                scale_match.write_summaries(folder, sample, count, self.options.config)
                cells = []
                for label in "object", "":
                    script = [sys.executable, scale_match.__file__, folder, str(count), "--label", label]
                    seconds, peak = measure([*script, *self.flags])
                    cells += [f"{seconds:,.1f} s", megabytes(peak)]
                row(f"{count:,}", *cells)


def main() -> None:
    options = parse()
    features_for(intake.settings("default", options.config), None, None).prepare()
    settings = options.config.name if options.config else "default"
    print(f"{hardware()} Workers: {options.workers}. Settings: {settings}.")
    benchmark = Benchmark(options)
    if set(options.cases) - {"match"}:
        benchmark.runs()
    if "match" in options.cases:
        benchmark.match()


if __name__ == "__main__":
    main()
