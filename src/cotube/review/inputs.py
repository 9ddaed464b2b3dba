"""What the page and the rendered videos both start from: a run, its hints and its footage."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cotube.errors import UsageError, VideoError
from cotube.formats.hints import apply_hints, stored_hints
from cotube.formats.names import matched, named_videos
from cotube.formats.run import read_run
from cotube.runtime.job import spare_threads
from cotube.runtime.side_by_side import Progress, side_by_side
from cotube.types import Result, Size, Source, Video
from cotube.video import Frame, read_again, sources_of

ResultOrPath = Result | str | os.PathLike[str]


def corrected_run(result_or_out: ResultOrPath) -> tuple[Result, Result]:
    """Return a run with its stored hints applied, and those hints."""
    result = result_or_out if isinstance(result_or_out, Result) else read_run(Path(result_or_out))
    if result.clips is None:
        raise UsageError("These boxes do not say where their footage is. Pass a run's folder or its result.")
    hints = matched(stored_hints(result.out), named_videos(result)) if result.out else Result()
    return apply_hints(result, hints), hints


def only(result: Result, video: Video) -> Result:
    """Return what a run, its truth or its hints say of one video."""
    return replace(
        result,
        tubes=tuple(result.tubes_by_video.get(video.name, ())),
        empty={video.name: result.empty[video.name]} if video.name in result.empty else {},
        partial={video.name: result.partial[video.name]} if video.name in result.partial else {},
        rejected=result.rejected & {video.name},
        videos=(video,) if result.videos else (),
        groups=(),
    )


def rows_by_frame(result: Result, video: str) -> dict[int, list[list[float]]]:
    """Return the `x1, y1, x2, y2, score, track` rows of each frame that has any, by ascending frame."""
    rows: dict[int, list[list[float]]] = {}
    for tube in result.tubes_by_video.get(video, ()):
        columns = tube.frames.tolist(), tube.boxes.tolist(), tube.scores.tolist()
        for frame, box, score in zip(*columns, strict=True):
            rows.setdefault(frame, []).append(
                [*(round(edge, 1) for edge in box), round(score, 3), tube.track]
            )
    return dict(sorted(rows.items()))


def displayed_size(frame: Frame, longest: float = float("inf")) -> Size:
    """Return a frame's size in square pixels, with no side above `longest`."""
    width, height = frame.size[0] * frame.pixel_aspect, frame.size[1]
    scale = min(1, longest / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


@dataclass
class VideoJob:
    """One video of a run, to be read again."""

    video: Video
    sources: Mapping[str, Source]
    threads: int
    stop: threading.Event
    frames_done: int = 0

    @property
    def source(self) -> Source:
        return self.sources[self.video.name]

    def frames(self) -> Iterator[Frame]:
        """Yield the frames that the run saw. Raise VideoError if the footage is evidently another."""
        for _, frame in read_again(self.source, self.video, threads=self.threads):
            if self.stop.is_set():
                raise KeyboardInterrupt
            self.frames_done += 1
            yield frame


def for_each(
    result: Result,
    videos: Sequence[Video],
    work: Callable[[VideoJob], None],
    step: str,
    progress: Progress | None,
) -> dict[str, str]:
    """Do `work` on each video in threads, and return the cause for each one that could not be read."""
    sources, stop = sources_of(result), threading.Event()
    longest_first = sorted(videos, key=lambda video: -video.frame_count)
    total, cores = sum(video.frame_count for video in videos), spare_threads()
    # A video gets its share of the cores for decoding, so that one long video uses them all.
    jobs = [VideoJob(v, sources, max(1, cores * v.frame_count // total), stop) for v in longest_first]
    problems = {}

    def attempt(footage: VideoJob) -> None:
        try:
            work(footage)
        except VideoError as error:
            problems[footage.video.name] = str(error)
        footage.frames_done = footage.video.frame_count

    def report() -> None:
        if progress:
            progress(step, min(total, sum(footage.frames_done for footage in jobs)), total)

    side_by_side(attempt, jobs, stop, report)
    return dict(sorted(problems.items()))
