"""The pixels of a decoded video frame, scaled plane by plane before any colour conversion."""

import re

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from cotube.types import Image, Size
from cotube.video.colour import BT601, BT709, BT2020, RED_AND_BLUE_WEIGHTS, Coding
from cotube.video.frame import Picture
from cotube.video.levels import Levels
from cotube.video.resampling import WHOLE, Region, resample, within

PLANAR = re.compile(r"yuv[aj]?4\d\dp(?:(\d+)le)?")
DEEP_GREY = re.compile(r"(gray|ya)f?(9|\d\d)[lb]e")
FULL_RANGE = 2
HIGH_DEFINITION = 720
"""Untagged video with both sides this long uses the BT.709 matrix, and smaller video BT.601."""


def picture_of(frame: av.VideoFrame, window: Region = WHOLE, levels: Levels | None = None) -> Picture:
    """Wrap a decoded frame, or a window on it in fractions, without touching its pixels."""
    if levels and is_deep(frame.format):
        return DeepPicture(frame, window, levels)
    planar = PLANAR.fullmatch(frame.format.name)
    if planar and frame.planes[0].line_size > 0:  # It is negative where rows are stored bottom up.
        return PlanarPicture(frame, window, int(planar[1] or 8))
    return PackedPicture(frame, window)


def is_deep(layout: av.VideoFormat | None) -> bool:
    """Whether pixels are grey of more than 8 bits."""
    return bool(layout and DEEP_GREY.fullmatch(layout.name))


def deep_samples(frame: av.VideoFrame) -> NDArray:
    """Return (H, W) brightness in 16 bits."""
    return frame.reformat(format="gray16le", threads=1).to_ndarray()


class PlanarPicture:
    """Y'CbCr planes, which nearly all codecs give."""

    def __init__(self, frame: av.VideoFrame, window: Region, bits: int) -> None:
        self._frame, self._window = frame, window
        matrix = frame.colorspace
        if matrix not in RED_AND_BLUE_WEIGHTS:
            matrix = BT709 if min(frame.width, frame.height) >= HIGH_DEFINITION else BT601
        full_range = frame.color_range == FULL_RANGE or frame.format.name.startswith("yuvj")
        self._coding = Coding(bits, full_range, matrix, frame.color_trc, frame.color_primaries == BT2020)

    def rgb(self, part: Region, size: Size) -> Image:
        return self._coding.rgb(cv2.merge([self._plane(index, part, size) for index in range(3)]))

    def grey(self, part: Region, size: Size) -> Image:
        return self._coding.grey(self._plane(0, part, size))

    def _plane(self, index: int, part: Region, size: Size) -> NDArray:
        plane = self._frame.planes[index]
        sample = np.dtype(np.uint8 if self._coding.bits == 8 else "<u2")
        pixels = np.frombuffer(memoryview(plane), sample).reshape(plane.height, -1)[:, : plane.width]
        return _scaled(self._frame, pixels, self._window, part, size)


class DeepPicture:
    """Grey of more than 8 bits."""

    def __init__(self, frame: av.VideoFrame, window: Region, levels: Levels) -> None:
        self._frame, self._window, self._levels = frame, window, levels

    def rgb(self, part: Region, size: Size) -> Image:
        return np.dstack([self.grey(part, size)] * 3)

    def grey(self, part: Region, size: Size) -> Image:
        # Clipping comes first, or a stuck pixel would spread to its neighbours.
        return _scaled(self._frame, self._levels.apply(deep_samples(self._frame)), self._window, part, size)


class PackedPicture:
    """RGB, palette, grey and other rare layouts, which FFmpeg converts."""

    def __init__(self, frame: av.VideoFrame, window: Region) -> None:
        self._frame, self._window = frame, window

    def rgb(self, part: Region, size: Size) -> Image:
        pixels = self._frame.reformat(format="rgb24", threads=1).to_ndarray()
        return _scaled(self._frame, pixels, self._window, part, size)

    def grey(self, part: Region, size: Size) -> Image:
        return cv2.cvtColor(self.rgb(part, size), cv2.COLOR_RGB2GRAY).astype(np.uint8, copy=False)


def _scaled(frame: av.VideoFrame, pixels: NDArray, window: Region, part: Region, size: Size) -> NDArray:
    if frame.interlaced_frame:
        pixels = pixels[::2]  # One field shows one moment, without combing.
    return resample(*within(pixels, window, part), size)
