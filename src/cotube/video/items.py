"""The index of a HEIF file (ISO/IEC 23008-12): its items, and where their data lies.

FFmpeg reads this too, but PyAV does not pass on which streams are a photo's tiles, or how it is turned.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

IN_FILE, IN_INDEX = 0, 1
"""Where an item's data may lie."""


class Fields:
    """Bytes that are read from the front."""

    def __init__(self, data: bytes | memoryview) -> None:
        self.rest = memoryview(data)

    def take(self, length: int) -> memoryview:
        if not 0 <= length <= len(self.rest):
            raise ValueError("it is cut off or damaged")
        taken, self.rest = self.rest[:length], self.rest[length:]
        return taken

    def number(self, length: int, *, signed: bool = False) -> int:
        return int.from_bytes(self.take(length), "big", signed=signed)

    def boxes(self) -> Iterator[tuple[bytes, "Fields"]]:
        """Yield the kind and content of each box that follows."""
        while len(self.rest) >= 8:
            length, kind = self.number(4), bytes(self.take(4))
            length = self.number(8) - 8 if length == 1 else length
            yield kind, Fields(self.take(length - 8 if length else len(self.rest)))

    def version_and_flags(self) -> tuple[int, int]:
        return self.number(1), self.number(3)


@dataclass
class Item:
    """A picture, a tile, or metadata."""

    kind: bytes = b""
    properties: list[tuple[bytes, memoryview]] = field(default_factory=list)
    """In the order in which they apply."""
    extents: list[tuple[int, int, int]] = field(default_factory=list)
    """The place, offset and length of each piece of its data."""
    references: dict[bytes, list[int]] = field(default_factory=dict)

    def find(self, kind: bytes) -> bytes:
        """Return a property, or nothing."""
        return next((bytes(data) for own, data in self.properties if own == kind), b"")


class Index:
    """A file's items by their number.

    Raises:
        ValueError: The index is cut off or damaged.
    """

    def __init__(self, content: bytes) -> None:
        meta = next((box for kind, box in Fields(content).boxes() if kind == b"meta"), Fields(b""))
        meta.version_and_flags()
        boxes = defaultdict(lambda: Fields(b""), meta.boxes())
        self._places = {IN_FILE: memoryview(content), IN_INDEX: boxes[b"idat"].rest}
        self.items: dict[int, Item] = defaultdict(Item)
        self.primary = boxes[b"pitm"].number(4 if boxes[b"pitm"].version_and_flags()[0] else 2)
        self._read_kinds(boxes[b"iinf"])
        self._read_extents(boxes[b"iloc"])
        self._read_properties(boxes[b"iprp"])
        if boxes[b"iref"].rest:
            self._read_references(boxes[b"iref"])

    def data(self, item: Item) -> bytes:
        """Return an item's content."""
        pieces, room = [], len(self._places[IN_FILE])
        for place, offset, length in item.extents:
            source = Fields(self._places.get(place, b""))  # Other files are never opened.
            source.take(offset)
            pieces.append(source.take(length or len(source.rest)))
        if not 0 < sum(map(len, pieces)) <= room:
            raise ValueError("a part of it is missing")
        return b"".join(pieces)

    def _read_kinds(self, box: Fields) -> None:
        box.take(4 if box.version_and_flags()[0] else 2)
        for _, entry in box.boxes():
            item = self.items[entry.number(4 if entry.version_and_flags()[0] > 2 else 2)]
            item.kind = bytes(entry.take(6)[2:])

    def _read_extents(self, box: Fields) -> None:
        version, _ = box.version_and_flags()
        offset, length, base, index = (*divmod(box.number(1), 16), *divmod(box.number(1), 16))
        width = 4 if version > 1 else 2
        for _ in range(box.number(width)):
            item = self.items[box.number(width)]
            place = box.number(2) % 16 if version else IN_FILE
            elsewhere, start, count = box.number(2), box.number(base), box.number(2)
            for _ in range(count if length else min(count, 1)):
                box.take(index if version else 0)
                item.extents.append(
                    (-1 if elsewhere else place, start + box.number(offset), box.number(length))
                )

    def _read_properties(self, container: Fields) -> None:
        properties = []
        for kind, box in container.boxes():
            if kind == b"ipco":
                properties = [(own, content.rest) for own, content in box.boxes()]
            elif kind == b"ipma":
                version, flags = box.version_and_flags()
                width = 1 + flags % 2
                for _ in range(box.number(4)):
                    item = self.items[box.number(4 if version else 2)]
                    for _ in range(box.number(1)):
                        number = box.number(width) % 2 ** (8 * width - 1)  # From 1. The top bit is a flag.
                        item.properties += properties[max(number - 1, 0) : number]

    def _read_references(self, container: Fields) -> None:
        width = 4 if container.version_and_flags()[0] else 2
        for kind, box in container.boxes():
            item = self.items[box.number(width)]
            item.references[kind] = [box.number(width) for _ in range(box.number(2))]
