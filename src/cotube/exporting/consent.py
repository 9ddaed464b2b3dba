"""An export replaces an earlier one of the same run unasked, and that of another run only with consent."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cotube.errors import UsageError
from cotube.formats.file_names import Origins, identify
from cotube.runtime.owned import listed_files, owned_folder
from cotube.types import Result


@contextmanager
def export_folder(result: Result, directory: Path, owner: str, overwrite: bool) -> Iterator[Path]:
    """As `owned_folder`, with a hidden file that tells which run the files came from."""
    record, marks = f".cotube-run-{owner}", _marks(result, directory)
    with owned_folder(directory, owner) as staging:
        earlier = listed_files(directory, owner) - {record}
        stored = (directory / record).read_bytes().split() if (directory / record).is_file() else marks
        exported = {found[0] for name in earlier for part in name.split("/") if (found := identify(part))}
        same_videos = not exported or any(map(Origins([it.name for it in result.videos]), exported))
        if earlier and not overwrite and not (same_videos and set(stored) & set(marks)):
            raise UsageError(
                f"{directory} holds the export of another run, which this one would delete. "
                "Choose another folder, or add --overwrite."
            )
        (staging / record).write_bytes(b"\n".join(marks))
        yield staging


def _marks(result: Result, directory: Path) -> list[bytes]:
    """Return digests of the run's place, and of the way to it, which holds if both folders move together."""
    place = (result.out or result.clips or Path()).resolve()
    paths = [str(place)]
    with suppress(ValueError):  # on another drive
        paths.append(Path(os.path.relpath(place, directory.resolve())).as_posix())
    return [hashlib.sha256(os.fsencode(path)).hexdigest().encode() for path in paths]
