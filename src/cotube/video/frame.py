"""An upright frame, whose pixels are converted only when they are asked for."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import cv2

from cotube.arrays import fitted_shape
from cotube.types import Floats, Image, Size
from cotube.video.resampling import Region


class Picture(Protocol):
    """Pixels as they are stored. A part is given in fractions of the width and height."""

    def rgb(self, part: Region, size: Size) -> Image: ...

    def grey(self, part: Region, size: Size) -> Image: ...


class Orientation(NamedTuple):
    """The steps, in order, that turn stored pixels upright."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    def turn_size(self, size: Size) -> Size:
        """Convert a stored size to an upright one, or back."""
        width, height = int(size[0]), int(size[1])
        return (height, width) if self.transpose else (width, height)

    def stored_part(self, part: Region) -> Region:
        """Find where a part of the upright picture, in fractions, is stored."""
        x1, y1, x2, y2 = part
        if self.flip_x:
            x1, x2 = 1 - x2, 1 - x1
        if self.flip_y:
            y1, y2 = 1 - y2, 1 - y1
        return (y1, x1, y2, x2) if self.transpose else (x1, y1, x2, y2)

    def upright_part(self, part: Region) -> Region:
        """Undo `stored_part`."""
        x1, y1, x2, y2 = part
        return self._replace(transpose=False).stored_part((y1, x1, y2, x2) if self.transpose else part)

    def upright(self, pixels: Image) -> Image:
        """Turn stored pixels upright."""
        turned: cv2.typing.MatLike = cv2.transpose(pixels) if self.transpose else pixels
        if self.flip_x:
            turned = cv2.flip(turned, 1)
        if self.flip_y:
            turned = cv2.flip(turned, 0)
        return turned.astype("uint8", copy=False)


@dataclass(frozen=True, eq=False)
class Frame:
    """One frame of a source. It stays valid after the reader has moved on or closed."""

    picture: Picture
    orientation: Orientation
    size: Size
    """The upright size of the video's first frame, in stored pixels."""
    time: float | None = None
    """Seconds on the source's own clock, which need not start at 0."""
    pixel_aspect: float = 1.0
    """The displayed width of an upright pixel over its height."""
    lost: bool = False
    """The image could not be read, and a neighbour's pixels stand in for it."""
    packet: int = 0
    """The index of the packet or image that it came from."""
    uncropped: "Frame | None" = None
    """The same with the margins that its container hides, if there are any."""
    offset: tuple[int, int] = (0, 0)
    """Where its top left corner lies in `uncropped`."""

    def grid(self, region: Region | Floats, cells: int) -> Size:
        """Return the columns and rows of about so many cells over a region, each displayed as a square."""
        x1, y1, x2, y2 = region
        return fitted_shape((x2 - x1) * self.pixel_aspect / (y2 - y1), cells, least=4)[::-1]

    def rgb(self, size: Size | None = None, region: Region | Floats | None = None) -> Image:
        """Return (H, W, 3) upright pixels.

        Args:
            size: The size to scale to. By default, that of the region.
            region: The box to show, in the pixels of `self.size`. By default, the whole frame.
        """
        return self.orientation.upright(self.picture.rgb(*self._stored(size, region)))

    def grey(self, size: Size | None = None, region: Region | Floats | None = None) -> Image:
        """As `rgb`, but the (H, W) brightness from 0 to 255."""
        return self.orientation.upright(self.picture.grey(*self._stored(size, region)))

    def _stored(self, size: Size | None, region: Region | Floats | None) -> tuple[Region, Size]:
        width, height = self.size
        x1, y1, x2, y2 = (0, 0, width, height) if region is None else map(float, region)
        if not (x1 < x2 and y1 < y2):
            raise ValueError(f"The region {region} is empty.")
        if size is None:
            size = (max(round(x2 - x1), 1), max(round(y2 - y1), 1))
        part = x1 / width, y1 / height, x2 / width, y2 / height
        return self.orientation.stored_part(part), self.orientation.turn_size(size)
