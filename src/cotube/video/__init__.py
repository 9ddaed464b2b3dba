"""Find footage, and read it as upright frames."""

from cotube.video.chunks import Chunk
from cotube.video.discovery import Collection, common_parent, discover
from cotube.video.frame import Frame
from cotube.video.labels import label_key, stated_splits
from cotube.video.reading import read, read_numbered, split
from cotube.video.signatures import has_signature, signature
from cotube.video.stored import crop_offset, read_again, sources_of
from cotube.video.writing import write_video

__all__ = [
    "Chunk",
    "Collection",
    "Frame",
    "common_parent",
    "crop_offset",
    "discover",
    "has_signature",
    "label_key",
    "read",
    "read_again",
    "read_numbered",
    "signature",
    "sources_of",
    "split",
    "stated_splits",
    "write_video",
]
