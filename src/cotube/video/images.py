"""Read a sequence of image files."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL.ExifTags import Base

from cotube.errors import DamagedVideoError, VideoError
from cotube.types import Image, Size
from cotube.video.container import check_not_empty, check_size
from cotube.video.endings import tail_of
from cotube.video.frame import Frame, Orientation
from cotube.video.heif import Heif, is_heif
from cotube.video.resampling import Region, halve, resample

MAX_IMAGE_PIXELS = 160_000_000
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "AVIF", "JPEG2000", "TGA")
"""Pillow goes by content, and would hand a PostScript file of any name to Ghostscript."""
DRAFT_SIDE = 512
"""A JPEG is first decoded at the smallest scale that leaves its long side this long."""
KEPT_SIDE = 2048
"""Larger images are held reduced, and read again if more detail is asked for."""
WHITES = (255, 4095, 65535)
"""Deep grey files often hold 8 or 12 bits unscaled, and would be black. White is the first that is enough."""
BRIGHTEST_FLOAT = 16
"""Floating-point samples run from 0 to 1, unless one exceeds this: then they are counts."""
EXIF_ORIENTATIONS = {
    2: Orientation(flip_x=True),
    3: Orientation(flip_x=True, flip_y=True),
    4: Orientation(flip_y=True),
    5: Orientation(transpose=True),
    6: Orientation(transpose=True, flip_x=True),
    7: Orientation(transpose=True, flip_x=True, flip_y=True),
    8: Orientation(transpose=True, flip_y=True),
}


@dataclass(frozen=True, eq=False)
class ImagePicture:
    """An image file, with a copy of its pixels that is large enough for most uses."""

    path: Path
    size: Size
    preview: Image

    def rgb(self, part: Region, size: Size) -> Image:
        across, down = (part[2] - part[0]) * self.size[0], (part[3] - part[1]) * self.size[1]
        scale = min(max(size[0] / across, size[1] / down), 1)
        enough = self.preview.shape[1] >= int(scale * self.size[0])
        return resample(self.preview if enough else _decode(self.path, scale)[0], part, size)

    def grey(self, part: Region, size: Size) -> Image:
        """This is asked of every frame, and so never reads the file again."""
        return np.asarray(cv2.cvtColor(resample(self.preview, part, size), cv2.COLOR_RGB2GRAY))


def open_image(path: Path) -> Frame:
    """Read one image, as a frame of its own size."""
    pixels, size, orientation = _decode(path)
    while max(pixels.shape[:2]) > KEPT_SIDE and min(pixels.shape[:2]) >= 2:
        pixels = halve(pixels)
    return Frame(ImagePicture(path, size, pixels), orientation, orientation.turn_size(size))


def header_size(path: Path) -> Size | None:
    """Return an image's size without decoding it, or None if it is unreadable. Only a JPEG's is upright."""
    with suppress(VideoError), _opened(path) as image:
        if isinstance(image, Heif) or image.format not in ("JPEG", "MPO"):
            return image.size
        return _orientation(image).turn_size(image.size)
    return None


def read_images(paths: Sequence[Path], numbers: Iterable[int]) -> Iterator[Frame]:
    """Yield the frames with these ascending numbers, then raise if any were lost.

    The last readable image before a lost one stands in for it, or else the first readable one of all.
    """
    opening, first = first_readable(paths)
    latest, searched = first, opening
    faults = []
    for number in numbers:
        try:
            latest = first if number == opening else open_image(paths[number])
        except VideoError as error:
            faults.append(str(error))
            with suppress(VideoError):
                latest = first_readable(paths[max(number - 1, 0) : searched : -1])[1]
            yield replace(latest, size=first.size, lost=True, packet=number)
        else:
            yield replace(latest, size=first.size, packet=number)
        searched = max(searched, number)
    if faults:
        others = f" {len(faults) - 1} more of the images cannot be read." if len(faults) > 1 else ""
        raise DamagedVideoError(faults[0] + others)


def first_readable(paths: Sequence[Path]) -> tuple[int, Frame]:
    """Return the first image that can be read, and its index."""
    fault = ""
    for number, path in enumerate(paths):
        try:
            return number, open_image(path)
        except VideoError as error:
            fault = fault or str(error)
    raise VideoError(fault)


def _decode(path: Path, scale: float | None = None) -> tuple[Image, Size, Orientation]:
    """Return stored RGB pixels at `scale` of the full size or more, with that size and the orientation."""
    with _opened(path) as image:
        if isinstance(image, Heif):
            upright = PIL.Image.fromarray(image.pixels())
            return _rgb(upright), upright.size, Orientation()
        width, height = image.size
        scale = scale or DRAFT_SIDE / max(width, height)
        image.draft(None, (ceil(width * scale), ceil(height * scale)))
        image.load()
        return _rgb(image), (width, height), _orientation(image)


@contextmanager
def _opened(path: Path) -> Iterator[PIL.Image.Image | Heif]:
    try:
        check_not_empty(path)
        if is_heif(path):
            yield Heif(path, MAX_IMAGE_PIXELS)
            return
        # Pillow warns of odd metadata, and of sizes that are within our own limit.
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(path, formats=FORMATS) as image:
            check_size(path, *image.size, MAX_IMAGE_PIXELS)
            if image.format in ("JPEG", "MPO") and _trails_off(path, image.fp.tell() if image.fp else 0):
                raise ValueError("it is cut off, and filled up with zeros")
            yield image
    except PIL.Image.DecompressionBombError as error:
        raise VideoError(
            f"{path} is over the limit of {MAX_IMAGE_PIXELS:,} pixels. Scale it down."
        ) from error
    except PIL.UnidentifiedImageError as error:
        raise VideoError(
            f"{path} is not an image that cotube reads, or its header is damaged. Convert it to JPEG or PNG."
        ) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise VideoError(f"{path} cannot be read: {error}. Copy it again, or remove it.") from error


def _trails_off(path: Path, scan: int) -> bool:
    """Whether a JPEG's data, from `scan` on, runs into zeros with no end marker. They would decode."""
    return not any(tail_of(path)) and b"\xff\xd9" not in path.read_bytes()[scan:]


def _orientation(image: PIL.Image.Image) -> Orientation:
    try:
        return EXIF_ORIENTATIONS.get(image.getexif().get(Base.Orientation, 1), Orientation())
    except (SyntaxError, ValueError):
        return Orientation()  # Viewers show an image with broken metadata as it is stored.


def _rgb(image: PIL.Image.Image) -> Image:
    if image.mode.startswith("I") or image.mode == "F":
        grey = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
        peak = grey.max()
        white = next((white for white in WHITES if peak <= white), WHITES[-1])
        grey *= 255 if image.mode == "F" and peak <= BRIGHTEST_FLOAT else 255 / white
        return np.dstack([np.rint(grey.clip(0, 255)).astype(np.uint8)] * 3)
    if image.has_transparency_data:
        image = PIL.Image.alpha_composite(PIL.Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
