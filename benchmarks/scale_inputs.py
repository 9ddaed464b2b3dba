"""Large inputs, made cheaply from one short clip."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np
import PIL.Image

from cotube.types import Image, Size
from cotube.video import discover, read, write_video

FPS = 24
PIECE = 60
"""The most frames that are encoded in one go. Longer videos repeat the packets."""
QUICK = {"preset": "superfast", "crf": "23"}
HD, UHD, SMALL = (1920, 1080), (3840, 2160), (854, 480)


def pictures(clip: Path, size: Size, count: int) -> Iterator[Image]:
    """Yield so many frames: the clip's opening, forth and back, so that repeating it makes no cut."""
    opening = [frame.rgb(size) for frame in islice(read(discover(clip).sources[0]), PIECE // 2)]
    return islice(cycle(opening + opening[::-1]), count)


def joined(path: Path, pieces: Iterable[Path]) -> Path:
    """Put videos of the same encoder settings end to end, without decoding them."""
    with av.open(str(path), "w") as output:
        stream, offset = None, 0
        for piece in pieces:
            with av.open(str(piece)) as source:
                video = source.streams.video[0]
                stream = stream or output.add_stream_from_template(video)
                for packet in source.demux(video):
                    if packet.dts is not None:
                        packet.pts, packet.dts, packet.stream = (
                            packet.pts + offset,
                            packet.dts + offset,
                            stream,
                        )
                        output.mux(packet)
                offset += round(video.frames / FPS / video.time_base)
    return path


def long_video(folder: Path, clip: Path, size: Size, frames: int) -> Path:
    """Make one shot of so many frames, with the object in view throughout."""
    whole, rest = divmod(frames, PIECE)
    lengths = [PIECE] * whole + [rest] * bool(rest)
    for length in set(lengths):
        write_video(folder / f"{length}.mp4", pictures(clip, size, length), FPS)
    return joined(folder / "long.mp4", (folder / f"{length}.mp4" for length in lengths))


def prolonged(folder: Path, clips: Path, minutes: float) -> Path:
    """Play each of some clips forth and back, in a light that drifts, until they last so long together."""
    sources = discover(clips).sources
    for number, source in enumerate(sources):
        frames = list(read(source))
        rate, images = (len(frames) - 1) / (frames[-1].time - frames[0].time), [one.rgb() for one in frames]
        played = islice(cycle(images + images[-2:0:-1]), round(60 * minutes * rate / len(sources)))
        lit = (cv2.convertScaleAbs(x, alpha=1 + 0.15 * np.sin(at / rate / 17)) for at, x in enumerate(played))
        (folder / "long").mkdir(exist_ok=True)
        write_video(folder / "long" / f"{number}.mp4", lit, rate, QUICK)
    return folder / "long"


def fixed_camera(folder: Path, clip: Path, frames: int, rarity: int) -> Path:
    """Make a still view with sensor noise. One frame in `rarity` has the clip crossing it as an inset."""
    length = min(PIECE, max(frames // rarity, 1))
    corner = next(pictures(clip, HD, 1))[: HD[1] // 4, : HD[0] // 4]
    ground = cv2.resize(corner, HD, interpolation=cv2.INTER_CUBIC)
    generator = np.random.default_rng(0)

    def empty() -> Image:
        return cv2.add(ground, generator.integers(0, 5, ground.shape, np.uint8))

    def visited(number: int, inset: Image) -> Image:
        image, left = empty(), number * (HD[0] - SMALL[0]) // length
        image[300 : 300 + SMALL[1], left : left + SMALL[0]] = inset
        return image

    write_video(folder / "empty.mp4", (empty() for _ in range(length)), FPS)
    write_video(folder / "visit.mp4", map(visited, range(length), pictures(clip, SMALL, length)), FPS)
    pattern = [folder / ("visit.mp4" if index == rarity // 2 else "empty.mp4") for index in range(rarity)]
    return joined(folder / "camera.mp4", islice(cycle(pattern), frames // length))


def short_videos(folder: Path, clip: Path, count: int, frames: int) -> Path:
    """Make a folder of unlabelled videos: copies of the clip, plain and mirrored."""
    write_video(folder / "plain.mp4", pictures(clip, SMALL, frames), FPS)
    write_video(
        folder / "mirrored.mp4", (image[:, ::-1].copy() for image in pictures(clip, SMALL, frames)), FPS
    )
    return _copies([folder / "plain.mp4", folder / "mirrored.mp4"], folder / "clips", count)


def frame_folder(folder: Path, clip: Path, frames: int) -> Path:
    """Make a folder of 1080p JPEG frames."""
    originals = [folder / f"{number}.jpg" for number in range(min(frames, PIECE))]
    for path, image in zip(originals, pictures(clip, HD, len(originals)), strict=True):
        PIL.Image.fromarray(image).save(path, quality=85)
    return _copies(originals, folder / "frames", frames)


def _copies(originals: Sequence[Path], folder: Path, count: int) -> Path:
    folder.mkdir()
    for number, original in zip(range(count), cycle(originals)):
        shutil.copyfile(original, folder / f"{number:06d}{original.suffix}")
    return folder
