"""Generated footage, with each frame's number drawn into its pixels."""

from contextlib import suppress

import av
import numpy as np
import PIL.Image

from cotube.errors import DamagedVideoError
from cotube.video import discover, read

SIZE = (96, 64)
BITS = 8
RED, BLUE = (200, 40, 40), (40, 60, 200)
X264 = {"x264-params": "keyint=8:min-keyint=8:scenecut=0:bframes=2:b-adapt=0"}
OPEN_GOP = {"x264-params": X264["x264-params"] + ":open-gop=1"}
X265 = {"x265-params": "keyint=8:min-keyint=8:scenecut=0:bframes=2:b-adapt=0:log-level=none:pools=none"}


def picture(number):
    """The number in binary along the top; below it, red on the left and blue on the right."""
    width, height = SIZE
    pixels = np.empty((height, width, 3), np.uint8)
    bits = (number >> np.arange(BITS)) & 1
    pixels[: height // 2] = np.repeat(40 + 180 * bits, width // BITS)[:, None]
    pixels[height // 2 :, : width // 2] = RED
    pixels[height // 2 :, width // 2 :] = BLUE
    return pixels


def number_on(frame):
    return int((frame.grey((BITS, 4))[0] > 128) @ (1 << np.arange(BITS)))


def encode(
    path, frames, codec="libx264", options=X264, *, layout="yuv420p", stamps=None, prepare=None, **muxing
):
    """Write RGB arrays, or frames that are already in `layout`, at 25 frames a second."""
    frames = [
        av.VideoFrame.from_ndarray(item, "rgb24") if isinstance(item, np.ndarray) else item for item in frames
    ]
    with av.open(f"file:{path}", "w", format=muxing.pop("format", None), options=muxing) as file:
        stream = file.add_stream(codec, 25, options=dict(options))
        coder = stream.codec_context
        coder.width, coder.height, coder.pix_fmt = frames[0].width, frames[0].height, layout
        coder.thread_count = 1
        if prepare:
            prepare(stream)
        for frame, stamp in zip(frames, stamps or range(len(frames)), strict=True):
            frame.pts = stamp
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path


def pictures(count, start=0):
    return [picture(number) for number in range(start, start + count)]


def save_frames(folder, frames, suffix=".png", **options):
    folder.mkdir(parents=True, exist_ok=True)
    for number, pixels in enumerate(frames):
        PIL.Image.fromarray(pixels).save(folder / f"{number}{suffix}", **options)
    return folder


def save_stack(path, frames, **options):
    first, *rest = map(PIL.Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


def source_at(path):
    (source,) = discover(path).sources
    return source


def first_frame(path):
    return next(read(source_at(path)))


def survivors(source, chunks=(None,)):
    """The frames of all chunks, and whether any chunk reported damage."""
    frames, whole = [], 0
    for chunk in chunks:
        with suppress(DamagedVideoError):
            for frame in read(source, chunk):
                frames.append(frame)
            whole += 1
    return frames, whole < len(chunks)
