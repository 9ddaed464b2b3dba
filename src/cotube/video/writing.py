"""Write a video that browsers play."""

import os
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from cotube.errors import VideoError
from cotube.types import Image
from cotube.video.colour import BT709

FAITHFUL = {"preset": "veryfast", "crf": "20"}
REPEATABLE = {"x264-params": "cpu-independent=1"}
"""Otherwise, with AVX-512, the same frames can give other bytes from one call to the next."""


def write_video(
    path: str | os.PathLike[str],
    frames: Iterable[Image],
    fps: float | Fraction,
    encoder: Mapping[str, str] = FAITHFUL,
) -> None:
    """Write RGB frames of one size as H.264 in MP4. An odd side grows by a copy of its last pixel.

    Args:
        encoder: Options for libx264.
    """
    frames = iter(frames)
    first = next(frames, None)
    if first is None:
        raise VideoError(f"{path} would have no frames. Pass at least one.")
    height, width = first.shape[:2]
    padding = ((0, height % 2), (0, width % 2), (0, 0))
    with av.open(
        f"file:{Path(path).absolute()}", "w", format="mp4", options={"movflags": "+faststart"}
    ) as file:
        rate = Fraction(fps).limit_denominator(1001) or Fraction(1, 1001)
        stream = file.add_stream("libx264", rate, options={**REPEATABLE, **encoder})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
        codec.thread_type = "FRAME"
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        reformatter = VideoReformatter()
        for number, pixels in enumerate(chain([first], frames)):
            even = np.pad(pixels, padding, mode="edge") if height % 2 or width % 2 else pixels
            frame = av.VideoFrame.from_ndarray(even, format="rgb24")
            frame = reformatter.reformat(
                frame, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.pts = number
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
