"""Read one image file."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import TiffImageFile

from cotube.errors import VideoError
from cotube.types import Image, Size
from cotube.video.container import check_not_empty, check_size
from cotube.video.endings import tail_of
from cotube.video.frame import Frame, Orientation
from cotube.video.heif import Heif, is_heif
from cotube.video.levels import Levels, measure
from cotube.video.memory import check_memory, out_of_memory
from cotube.video.pages import PAGE_FAULTS, frame_pages
from cotube.video.resampling import Region, halve, resample

MAX_IMAGE_PIXELS = 160_000_000
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "AVIF", "JPEG2000", "TGA")
"""Pillow goes by content, and would hand a PostScript file of any name to Ghostscript."""
DRAFT_SIDE = 512
"""A JPEG is first decoded at the smallest scale that leaves its long side this long."""
KEPT_SIDE = 2048
"""Larger images are held reduced, and read again if more detail is asked for."""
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

    size: Size
    preview: Image
    reread: Callable[[float], Image]
    """Gives the pixels at a share of the full size, or more."""

    def rgb(self, part: Region, size: Size) -> Image:
        across, down = (part[2] - part[0]) * self.size[0], (part[3] - part[1]) * self.size[1]
        scale = min(max(size[0] / across, size[1] / down), 1)
        enough = self.preview.shape[1] >= int(scale * self.size[0])
        return resample(self.preview if enough else self.reread(scale), part, size)

    def grey(self, part: Region, size: Size) -> Image:
        """This is asked of every frame, and so never reads the file again."""
        return np.asarray(cv2.cvtColor(resample(self.preview, part, size), cv2.COLOR_RGB2GRAY))


def open_image(path: Path, levels: Levels | None = None) -> Frame:
    """Read one image, as a frame of its own size. Without `levels`, deep grey has its own range."""
    with opened(path) as image:
        return frame_of(image, path, levels)


def frame_of(
    image: PIL.Image.Image | Heif, path: Path | None, levels: Levels | None, page: int | None = None
) -> Frame:
    """Decode an open image. It is kept whole if there is no `path` to read it from again."""

    def reread(scale: float) -> Image:
        if path is None:
            return pixels
        with opened(path, page) as again:
            return _decode(again, levels, scale)[0]

    pixels, size, orientation = _decode(image, levels)
    while path and max(pixels.shape[:2]) > KEPT_SIDE and min(pixels.shape[:2]) >= 2:
        pixels = halve(pixels)
    return Frame(ImagePicture(size, pixels, reread), orientation, orientation.turn_size(size))


def header_size(path: Path) -> Size | None:
    """Return an image's size without decoding it, or None if it is unreadable. Only a JPEG's is upright."""
    with suppress(VideoError), opened(path) as image:
        if isinstance(image, Heif) or image.format not in ("JPEG", "MPO"):
            return image.size
        return _orientation(image).turn_size(image.size)
    return None


def is_deep(image: PIL.Image.Image | Heif) -> bool:
    """Whether an image is grey of more than 8 bits."""
    return not isinstance(image, Heif) and image.mode[0] in "IF"


def samples_of(image: PIL.Image.Image | Heif) -> list[NDArray]:
    """Return an image's (H, W) samples if it is deep grey, and else none."""
    return [np.asarray(image)] if is_deep(image) else []


def _decode(
    image: PIL.Image.Image | Heif, levels: Levels | None, scale: float | None = None
) -> tuple[Image, Size, Orientation]:
    """Return stored RGB pixels at `scale` of the full size or more, with that size and the orientation."""
    if isinstance(image, Heif):
        upright = PIL.Image.fromarray(image.pixels())
        return _rgb(upright, None), upright.size, Orientation()
    width, height = image.size
    scale = scale or DRAFT_SIDE / max(width, height)
    image.draft(None, (ceil(width * scale), ceil(height * scale)))
    image.load()
    return _rgb(image, levels), (width, height), _orientation(image)


@contextmanager
def opened(path: Path, page: int | None = None) -> Iterator[PIL.Image.Image | Heif]:
    """Open a file at its main picture or at a TIFF's page, and explain any fault in reading it."""
    with explained(path):
        check_not_empty(path)
        if is_heif(path):
            heif = Heif(path, MAX_IMAGE_PIXELS)
            with explained(path, heif):
                yield heif
            return
        with PIL.Image.open(path, formats=FORMATS) as image:
            if isinstance(image, TiffImageFile) and image.is_animated:
                image.seek(frame_pages(image).numbers[0] if page is None else page)
            if image.format in ("JPEG", "MPO") and _trails_off(path, image.fp.tell() if image.fp else 0):
                raise ValueError("it is cut off, and filled up with zeros")
            with explained(path, image):
                yield image


@contextmanager
def explained(path: Path, image: PIL.Image.Image | Heif | None = None) -> Iterator[None]:
    """Refuse an image that is over the limit, and name the cause of any error in reading it."""
    width, height = image.size if image else (0, 0)
    check_size(path, width, height, MAX_IMAGE_PIXELS)
    try:
        # Pillow warns of odd metadata, and of sizes that are within our own limit.
        with warnings.catch_warnings(action="ignore"):
            yield
    except MemoryError as error:
        raise out_of_memory(path) from error
    except PIL.Image.DecompressionBombError as error:
        check_size(path, *_stated_size(path), MAX_IMAGE_PIXELS)
        raise VideoError(f"{path} is too large: {error} Scale it down.") from error
    except (*PAGE_FAULTS, EOFError, RuntimeError, cv2.error) as error:
        check_memory(path, width * height)
        if isinstance(error, PIL.UnidentifiedImageError):
            raise VideoError(
                f"{path} is not an image that cotube reads, or its header is damaged. "
                "Convert it to JPEG or PNG."
            ) from error
        raise VideoError(f"{path} cannot be read: {error}. Copy it again, or remove it.") from error


def _stated_size(path: Path) -> Size:
    """Ask the format's own reader, since `PIL.Image.open` refuses a huge image without giving its sides."""
    for name in filter(PIL.Image.OPEN.__contains__, FORMATS):
        with suppress(*PAGE_FAULTS, PIL.Image.DecompressionBombError), path.open("rb") as file:
            return PIL.Image.OPEN[name][0](file, "").size
    return 0, 0


def _trails_off(path: Path, scan: int) -> bool:
    """Whether a JPEG's data, from `scan` on, runs into zeros with no end marker. They would decode."""
    return not any(tail_of(path)) and b"\xff\xd9" not in path.read_bytes()[scan:]


def _orientation(image: PIL.Image.Image) -> Orientation:
    try:
        return EXIF_ORIENTATIONS.get(image.getexif().get(Base.Orientation, 1), Orientation())
    except (SyntaxError, ValueError):
        return Orientation()  # Viewers show an image with broken metadata as it is stored.


def _rgb(image: PIL.Image.Image, levels: Levels | None) -> Image:
    for grey in samples_of(image):
        return np.dstack([(levels or measure([grey])).apply(grey)] * 3)
    if image.has_transparency_data:
        image = PIL.Image.alpha_composite(PIL.Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
