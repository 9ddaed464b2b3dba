"""Carry over the hints of cotube 0.1.0 on files whose container crops the picture. It ignored the crop."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from cotube.formats.hints import HINTS
from cotube.formats.owners import Owned, Owner, read_owned, read_owners, write_owned
from cotube.runtime.lock import editing_hints
from cotube.types import Result, Source
from cotube.video import crop_offset


def with_offsets(owned: Owned, sources: Mapping[str, Source], earlier: Result) -> Owned:
    """Note the hints that count from a margin which the earlier run showed, and players do not.

    They stay as they are while that run's results are in OUT, since those are read with the margin.
    """
    if not (unsigned := {video.name: video for video in earlier.videos if not video.signature}):
        return _moved(owned)

    def noted(owner: Owner) -> Owner:
        if owner.file != HINTS or owner.video not in unsigned or owner.video not in sources:
            return owner
        offset = crop_offset(sources[owner.video], unsigned[owner.video])
        return replace(owner, offset=offset) if any(offset) else owner

    return {noted(owner) if rows.tubes else owner: rows for owner, rows in owned.items()}


def drop_margins(out: Path) -> None:
    """Make the stored hints count from the picture's corner, now that the results do."""
    with editing_hints:
        if any(owner.offset for owner in read_owners(out)):
            owned = read_owned(out, ())
            write_owned(out, owned, _moved(owned))


def _moved(owned: Owned) -> Owned:
    return {replace(owner, offset=()): shifted(rows, owner) for owner, rows in owned.items()}


def shifted(hints: Result, owner: Owner) -> Result:
    """Return hints in the pixels of the cropped picture."""
    if not owner.offset:
        return hints
    corner = np.array(owner.offset * 2, np.float32)
    return replace(hints, tubes=tuple(replace(tube, boxes=tube.boxes - corner) for tube in hints.tubes))
