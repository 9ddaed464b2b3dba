"""Find and read the footage of a stored run, as that run saw it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cotube.errors import UsageError, VideoError
from cotube.types import Result, Source, Video
from cotube.video.discovery import frames_among, single_frames, source_of_file
from cotube.video.frame import Frame
from cotube.video.layouts import benchmark_sources
from cotube.video.listing import is_image, name_of, natural_key, walk
from cotube.video.reading import read_numbered
from cotube.video.signatures import as_signed, check_unchanged


def sources_of(result: Result) -> dict[str, Source]:
    """Find a stored run's inputs again, by name, with the labels that the run gave them.

    Raises:
        UsageError: CLIPS has moved. Looking up a single input that has gone raises `VideoError`.
        VideoError: An input that has boxes is no longer the same footage.
    """
    if result.clips is None:
        raise UsageError("These boxes do not say where their footage is. Pass the OUT folder of a run.")
    videos = {tube.video: Video(name=tube.video) for tube in result.tubes}
    videos |= {video.name: video for video in result.videos}
    labels = {name: video.label for name, video in videos.items()}
    labels |= {tube.video: tube.label for tube in result.tubes}
    benchmark = benchmark_sources(result.clips) or []
    known = {
        one.name: one for one in (single_frames(benchmark, result.clips) if result.stills else benchmark)
    }
    sources = _Inputs()
    for name, video in videos.items():
        if source := known.get(name) or _look_up(result.clips, video):
            sources[name] = as_signed(replace(source, label=labels[name]), video.signature)
    if (videos and not sources) or not os.path.exists(result.clips):  # noqa: PTH110 - see `discover`
        raise UsageError(
            f"The footage of this run is no longer at {result.clips}. "
            "Put it back, or run again on its new place."
        )
    shown = [video for video in videos.values() if video.status in ("ok", "partial")]
    check_unchanged([(sources[video.name], video.signature) for video in shown if video.name in sources])
    return sources


class _Inputs(dict[str, Source]):
    def __missing__(self, name: str) -> Source:
        raise VideoError(f"{name} is no longer among the run's footage. Put it back, or run again.")


def _look_up(root: Path, video: Video) -> Source | None:
    """Go straight to a name, since the common parent of a list of files may hold a whole drive."""
    raw = re.sub(rb"\\x([89a-f][0-9a-f])", lambda code: bytes([int(code[1], 16)]), os.fsencode(video.name))
    places = [root / name for name in (video.name, os.fsdecode(raw))]
    places = [path for path in places if root in path.parents and ".." not in path.relative_to(root).parts]
    for path in filter(os.path.lexists, [*places, *[root] * (name_of(root, root) == video.name)]):
        # Runs that stored no signature took an image file of several frames for its first picture.
        if not os.path.isdir(path):  # noqa: PTH112
            photo = not video.signature and video.frame_count == 1 and is_image(path)
            return Source(video.name, "", path, (path,)) if photo else source_of_file(path, video.name)
        folder = next(walk(path))
        images = folder.images + [file for file in folder.videos if not video.signature and is_image(file)]
        if frames := frames_among(sorted(images, key=lambda file: natural_key(file.name))):
            return Source(video.name, "", path, frames)
    return None


def read_again(
    source: Source, video: Video, numbers: Sequence[int] | None = None, *, threads: int = 1
) -> Iterator[tuple[int, Frame]]:
    """Yield these ascending frames of a run's video, or all of them, each with its number.

    Raises:
        VideoError: The source is evidently not what the run saw.
    """

    def changed(fault: str) -> VideoError:
        return VideoError(
            f"{source.path} has changed since the run: {fault}. Put it back, or repeat `cotube run`."
        )

    source = as_signed(source, video.signature)
    check_unchanged([(source, video.signature)])
    count, size = 0, (video.width, video.height)
    wanted = range(video.frame_count + 1) if numbers is None else numbers
    for number, shown in read_numbered(source, wanted, threads=threads):
        frame = _uncropped(shown, video) or shown
        if frame.size != size:
            raise changed("it is {} x {} pixels, and was {} x {}".format(*frame.size, *size))
        if number == video.frame_count:
            raise changed(f"it has more than its {video.frame_count} frames")
        count += 1
        yield number, frame
    if count < (video.frame_count if numbers is None else len(numbers)):
        raise changed(f"frame {wanted[count]} cannot be read, and it had {video.frame_count} frames")


def crop_offset(source: Source, video: Video) -> tuple[int, int]:
    """Return what to subtract from x and y in an earlier run's boxes, to suit the frames that `read` gives.

    It is zero unless that run saw the margins that the file's container hides.
    """
    if not (video.signature or source.images):
        with suppress(VideoError):
            for _, frame in read_numbered(source, [0]):
                if _uncropped(frame, video):
                    return frame.offset
    return 0, 0


def _uncropped(frame: Frame, video: Video) -> Frame | None:
    whole = frame.uncropped
    return whole if whole and whole.size == (video.width, video.height) else None
