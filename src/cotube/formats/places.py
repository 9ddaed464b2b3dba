"""Find a run's footage again after OUT has been moved or copied, with the footage or without it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

LOOKED_FOR = 50
"""Of a run's files, to tell its folder from another of the same name."""
DEPTH = 3
"""The folders above OUT, and above CLIPS, among which a project's own is sought."""


def way_to(path: Path, out: Path) -> str | None:
    """Return the relative path from `out`, spelled for any system. Another drive has none."""
    with suppress(ValueError):
        return Path(os.path.relpath(path, out.resolve())).as_posix() if path.is_absolute() else None
    return None


def present_place(stored: Path, way: str | None, out: Path, names: Sequence[str]) -> Path:
    """Return where a file or folder is now: at the same place relative to `out`, or else where it was.

    Args:
        way: What `way_to` gave. The records of cotube 0.1.0 have none.
        names: What the folder held.
    """
    names = names[:: len(names) // LOOKED_FOR + 1]
    near = [Path(os.path.normpath(out.resolve() / way))] if way else _guesses(stored, out.resolve())
    if stored in near and _sizes(stored, names):
        return stored
    before = _sizes(stored, names)
    for place in near:
        now = _sizes(place, names)
        # While the original is there, a mere guess must have its very files.
        if now and (way or not before or now.items() & before.items()):
            return place
    return near[0] if way and os.path.lexists(near[0]) and not os.path.lexists(stored) else stored


def _guesses(stored: Path, out: Path) -> list[Path]:
    """Join the folders round `out`, nearest first, with the last parts of the stored path."""
    parts = stored.as_posix().replace("\\", "/").split("/")[1:]
    tails = [parts[-depth:] for depth in range(1, DEPTH + 1)]
    around = [out, *out.parents][: DEPTH + 1]
    return [*(folder.joinpath(*tail) for folder in around for tail in tails), *around[1:]] if parts else []


def _sizes(place: Path, names: Sequence[str]) -> dict[str, int]:
    """Return the size of each of the named files that is there. A lone input has the place's own name."""
    sizes = {}
    for name in names:
        for path in (place / name, place) if name == place.name else (place / name,):
            with suppress(OSError, ValueError):
                sizes[name] = path.stat().st_size
    return sizes
