"""Write HEIC files as phones do: a grid of HEVC tiles, a thumbnail, and the turn as a property."""

from fractions import Fraction
from struct import pack

import av
import numpy as np


def box(kind, *parts):
    return pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)


def size_of(pixels):
    return box(b"ispe", pack(">4xII", *pixels.shape[1::-1]))


def coded(pixels, layout="yuv420p"):
    """The kind, data and properties of one HEVC picture, with BT.601 colours in limited range."""
    codec = av.CodecContext.create("libx265", "w")
    codec.height, codec.width = pixels.shape[:2]
    codec.pix_fmt, codec.time_base = layout, Fraction(1)
    codec.options = {"x265-params": "qp=4:log-level=none:pools=none:info=0", "preset": "ultrafast"}
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
    stream = b"".join(map(bytes, codec.encode(frame) + codec.encode(None)))
    units = [unit.rstrip(b"\0") for unit in stream.split(b"\0\0\1")[1:]]
    sets = [pack(">BHH", unit[0] // 2, 1, len(unit)) + unit for unit in units if unit[0] // 2 >= 32]
    data = b"".join(pack(">I", len(unit)) + unit for unit in units if unit[0] // 2 < 32)
    chroma, more_bits = {"yuv420p": (1, 0), "yuv422p10le": (2, 2)}[layout]
    record = pack(">B15x3B2x2B", 1, chroma, more_bits, more_bits, 3, len(sets))
    return b"hvc1", data, [box(b"hvcC", record, *sets), size_of(pixels)]


def save_heic(path, pixels, *properties, tile=None, alpha=None, exif=None, layout="yuv420p"):
    """Item 1 is a thumbnail, and item 2 the picture."""
    items, references = [coded(np.zeros((32, 32, 3), np.uint8))], [box(b"thmb", pack(">3H", 1, 1, 2))]
    if tile:
        height, width = pixels.shape[:2]
        rows, columns = -(-height // tile), -(-width // tile)
        padded = np.pad(pixels, [(0, -height % tile), (0, -width % tile), (0, 0)])
        tiles = [coded(part, layout) for row in np.vsplit(padded, rows) for part in np.hsplit(row, columns)]
        items += [(b"grid", pack(">2xBBHH", rows - 1, columns - 1, width, height), [size_of(pixels)])]
        items += tiles[::-1]  # Only the references give their order.
        references.append(box(b"dimg", pack(f">{2 + len(tiles)}H", 2, len(tiles), *range(len(items), 2, -1))))
    else:
        items.append(coded(pixels, layout))
    items[1][2].extend(properties)
    if exif:
        items.append((b"Exif", pack(">I", 6) + exif, []))
        references.append(box(b"cdsc", pack(">3H", len(items), 1, 2)))
    if alpha is not None:
        items.append(coded(np.dstack([alpha] * 3)))
        items[-1][2].append(box(b"auxC", bytes(4), b"urn:mpeg:hevc:2015:auxid:1\0"))
        references.append(box(b"auxl", pack(">3H", len(items), 1, 2)))
    head = box(b"ftyp", b"heic", bytes(4), b"mif1heic")
    start = len(head) + len(_meta(items, references, 0)) + 8
    path.write_bytes(head + _meta(items, references, start) + box(b"mdat", *(item[1] for item in items)))
    return path


def _meta(items, references, offset):
    kinds, extents, links, properties, own_data = [], [], [], [], b""
    for number, (kind, data, own) in enumerate(items, 1):
        kinds.append(box(b"infe", pack(">B3xH2x4sx", 2, number, kind)))
        inside = kind == b"grid"
        extents.append(pack(">4H2I", number, inside, 0, 1, 0 if inside else offset, len(data)))
        own_data += data * inside
        offset += len(data)
        links.append(
            pack(">HB", number, len(own)) + bytes(129 + len(properties) + n for n in range(len(own)))
        )
        properties += own
    return box(
        b"meta",
        bytes(4),
        box(b"hdlr", pack(">8x4s13x", b"pict")),
        box(b"pitm", pack(">4xH", 2)),
        box(b"iinf", pack(">4xH", len(items)), *kinds),
        box(b"iref", bytes(4), *references),
        box(b"iprp", box(b"ipco", *properties), box(b"ipma", pack(">4xI", len(items)), *links)),
        box(b"idat", own_data),
        box(b"iloc", pack(">B3xBxH", 1, 0x44, len(items)), *extents),
    )
