"""Find a run's footage again after OUT has been moved or copied, with the footage or without it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

LOOKED_FOR = 50
"""Of a run's inputs, to tell its folder from another of the same name."""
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
    if way:
        near = Path(os.path.normpath(out.resolve() / way))
        alone = os.path.lexists(near) and not os.path.lexists(stored)
        return near if near == stored or alone or any(_inputs(near, names)) else stored
    before = _sizes(stored, names)
    for guesses in _guesses(stored, out.resolve()):
        for place in [stored] if stored in guesses else guesses:
            # While the original is there, a mere guess must have its very files.
            if (now := _sizes(place, names)) and (not before or now.items() & before.items()):
                return place
    return stored


def _guesses(stored: Path, out: Path) -> Iterator[list[Path]]:
    """Join each folder above `out`, nearest first, with the last parts of the stored path."""
    if parts := stored.as_posix().replace("\\", "/").split("/")[1:]:
        for folder in [out, *out.parents][: DEPTH + 1]:
            yield [*(folder.joinpath(*parts[-depth:]) for depth in range(1, DEPTH + 1)), folder]


def _inputs(place: Path, names: Sequence[str]) -> Iterator[tuple[str, Path]]:
    """Yield the named inputs that are there. A lone input has the place's own name."""
    for name in names:
        paths = (place / name, place) if name == place.name else (place / name,)
        yield from ((name, path) for path in paths if os.path.lexists(path))


def _sizes(place: Path, names: Sequence[str]) -> dict[str, int]:
    sizes = {}
    for name, path in _inputs(place, names):
        with suppress(OSError, ValueError):  # A frame folder goes by its first file.
            sizes[name] = (min(path.iterdir()) if path.is_dir() else path).stat().st_size
    return sizes
