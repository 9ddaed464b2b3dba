"""Read the HEIC photos of phones and cameras: HEVC tiles, which PyAV decodes, put together and turned.

The libraries that do all of this are built on libheif, which is not permissively licensed.
"""

from pathlib import Path

import av
import cv2
import numpy as np

from cotube.errors import VideoError
from cotube.types import Image, Size
from cotube.video.apertures import aperture_margins
from cotube.video.colour import BT601, RED_AND_BLUE_WEIGHTS
from cotube.video.container import check_size
from cotube.video.frame import Orientation
from cotube.video.items import Fields, Index, Item
from cotube.video.planes import FULL_RANGE, picture_of
from cotube.video.resampling import WHOLE

ALPHA = (b"urn:mpeg:hevc:2015:auxid:1\0", b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha\0")
TURNS = (
    Orientation(),
    Orientation(transpose=True, flip_y=True),
    Orientation(flip_x=True, flip_y=True),
    Orientation(transpose=True, flip_x=True),
)
"""Quarter turns, anticlockwise."""
MIRRORS = (Orientation(flip_y=True), Orientation(flip_x=True))


def is_heif(path: Path) -> bool:
    """Whether a file says that it is HEIF. AVIF is a kind of HEIF too, but Pillow reads that."""
    with path.open("rb") as file:
        head = file.read(256)
    brands = {head[start : start + 4] for start in range(8, min(int.from_bytes(head[:4]), 256), 4)}
    named = brands & {b"mif1", b"msf1", b"heic", b"heix"}
    return head[4:8] == b"ftyp" and bool(named) and not brands & {b"avif", b"avis"}


class Heif:
    """A file's main picture. Thumbnails, depth maps and gain maps are passed over.

    Raises:
        ValueError: The file is cut off or damaged.
    """

    def __init__(self, path: Path, limit: int) -> None:
        self._path, self._limit = path, limit
        self._index = Index(path.read_bytes())
        self._main = self._index.items[self._index.primary]
        self.size = self._size(self._main)
        """As stored."""

    def pixels(self) -> Image:
        """Return upright RGB, or RGBA. An EXIF orientation only repeats what the index says."""
        pixels = self._picture(self._main)
        for item in list(self._index.items.values()):
            ours = self._index.primary in item.references.get(b"auxl", ())
            if ours and item.find(b"auxC")[4:].startswith(ALPHA):
                return np.dstack([pixels, cv2.resize(self._picture(item)[..., 1], pixels.shape[1::-1])])
        return pixels

    def _size(self, item: Item) -> Size:
        fields = Fields(item.find(b"ispe")[4:])
        width, height = fields.number(4), fields.number(4)
        check_size(self._path, width, height, self._limit)
        return width, height

    def _picture(self, item: Item) -> Image:
        width, height = self._size(item)
        pixels = (self._grid(item) if item.kind == b"grid" else self._tile(item, item))[:height, :width]
        for kind, data in item.properties:
            if kind == b"clap":
                pixels = _cropped(pixels, Fields(data))
            if not pixels.size:
                raise ValueError("its picture is empty")
            if kind in (b"irot", b"imir"):
                steps = TURNS if kind == b"irot" else MIRRORS
                pixels = steps[Fields(data).number(1) % len(steps)].upright(pixels)
        return pixels

    def _grid(self, item: Item) -> Image:
        layout = Fields(self._index.data(item)[2:])
        rows, columns = layout.number(1) + 1, layout.number(1) + 1
        tiles = [self._index.items[number] for number in item.references.get(b"dimg", ())]
        if len(tiles) != rows * columns:
            raise ValueError("some of its tiles are missing")
        width, height = self._size(tiles[0])
        check_size(self._path, columns * width, rows * height, self._limit)
        pixels = np.empty((rows, height, columns, width, 3), np.uint8)
        for number, tile in enumerate(tiles):
            pixels[number // columns, :, number % columns] = self._tile(tile, item)[:height, :width]
        return pixels.reshape(rows * height, columns * width, 3)

    def _tile(self, item: Item, whole: Item) -> Image:
        if item.kind != b"hvc1":
            raise VideoError(
                f"{self._path} is a kind of HEIF that cotube does not read: its picture is coded as "
                f"{item.kind.decode('latin-1')!r}, not as HEVC. Convert it to JPEG or PNG."
            )
        codec = av.CodecContext.create("hevc", "r")
        codec.extradata, codec.thread_count = item.find(b"hvcC"), 1
        codec.options = {"max_pixels": str(self._limit), "err_detect": "crccheck+explode"}
        try:
            frame, *_ = codec.decode(av.Packet(self._index.data(item))) + codec.decode(None)
        except (av.FFmpegError, ValueError) as error:
            raise ValueError("it is cut off or damaged") from error
        for kind, data in (*item.properties, *whole.properties):
            if kind == b"colr" and data[:4] == b"nclx":  # It overrides what the HEVC stream says.
                tags = Fields(data[4:])
                frame.color_primaries, frame.color_trc, frame.colorspace = (tags.number(2) for _ in range(3))
                if tags.number(1) >= 128:  # Sony leaves this flag off where the stream rightly has it.
                    frame.color_range = FULL_RANGE
        if frame.colorspace not in RED_AND_BLUE_WEIGHTS:
            frame.colorspace = BT601  # Whatever the size, unlike video.
        return picture_of(frame).rgb(WHOLE, (frame.width, frame.height))


def _cropped(pixels: Image, aperture: Fields) -> Image:
    height, width = pixels.shape[:2]
    left, top, right, bottom = aperture_margins(aperture, (width, height))
    return pixels[max(top, 0) : max(height - bottom, 0), max(left, 0) : max(width - right, 0)]
