"""Writing a folder again without touching the user's files in it.

A hidden manifest lists each file that cotube wrote, with a digest of its content. A file that is
not listed, or whose content has changed, is the user's.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cotube.errors import UsageError
from cotube.runtime.files import needing_space
from cotube.runtime.lock import LOCK, locked

MANIFEST = ".cotube-files"
STAGING = ".cotube-staging"


@contextmanager
def owned_folder(path: Path, owner: str = "") -> Iterator[Path]:
    """Yield an empty staging folder whose files, on success, replace those of the last call on `path`.

    Args:
        owner: Each has a manifest of its own, so that one command's files are never stale to another.

    Raises:
        UsageError: A new file would replace one of the user's. Nothing has been changed.
    """
    if os.path.lexists(path) and not path.is_dir():
        raise UsageError(f"{path} is not a folder. Choose another place for the output.")
    created = not path.exists()
    staging = path / STAGING
    if staging.is_symlink():
        raise _clash(staging)
    try:
        with needing_space(path), locked(path):
            shutil.rmtree(staging, ignore_errors=True)  # left by a killed process
            try:
                (staging / "files").mkdir(parents=True)
                yield staging / "files"
                _install(staging / "files", _manifest(path, owner))
            finally:
                shutil.rmtree(staging, ignore_errors=True)
                with suppress(OSError):
                    (path / LOCK).unlink()
    finally:
        if created:
            with suppress(OSError):
                path.rmdir()


def listed_files(path: Path, owner: str = "") -> set[str]:
    """Return the files that the last call of `owned_folder` wrote, and that are still there."""
    return {name for name, _ in _listed(_manifest(path, owner)) if os.path.lexists(path / name)}


def _manifest(path: Path, owner: str) -> Path:
    return path.resolve() / (f"{MANIFEST}-{owner}" if owner else MANIFEST)


def _listed(manifest: Path) -> list[tuple[str, str]]:
    try:
        return [(str(name), digest) for name, digest in json.loads(manifest.read_bytes())]
    except FileNotFoundError:
        return []
    except (ValueError, TypeError):
        raise UsageError(
            f"{manifest} is damaged, so cotube cannot tell its files from yours. Choose an empty folder."
        ) from None


def _install(staged: Path, manifest: Path) -> None:
    folder, entries = manifest.parent, sorted(staged.rglob("*"))
    new = {file.relative_to(staged).as_posix(): _digest(file) for file in entries if not file.is_dir()}
    old = _untouched_files(manifest)
    for entry in entries:
        name = entry.relative_to(staged).as_posix()
        target = folder / name
        merges = entry.is_dir() and target.is_dir() and not target.is_symlink()
        if os.path.lexists(target) and not merges and name not in old:
            raise _clash(target)

    # Listing both generations first lets the next call finish the job if this one is killed.
    _write_manifest(manifest, [*old.items(), *new.items()])
    for name in old.keys() - new.keys():
        (folder / name).unlink()
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()
    for entry in entries:
        target = folder / entry.relative_to(staged)
        if entry.is_dir():
            target.mkdir(exist_ok=True)
        else:
            entry.replace(target)
    _write_manifest(manifest, list(new.items()))


def _untouched_files(manifest: Path) -> dict[str, str]:
    """Return the digest of each listed file that is in the manifest's folder and as cotube wrote it."""
    folder = manifest.parent
    return {
        name: digest
        for name, digest in _listed(manifest)
        if (file := folder / name).is_file()
        and file.is_relative_to(folder)
        and file.resolve() == file  # no ".." and no link on the way
        and _digest(file) == digest
    }


def _write_manifest(manifest: Path, files: list[tuple[str, str]]) -> None:
    draft = manifest.parent / STAGING / MANIFEST
    draft.write_text(json.dumps(files), encoding="ascii")
    draft.replace(manifest)


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _clash(path: Path) -> UsageError:
    return UsageError(
        f"{path} is in the way: this command did not write it, or it has been changed since. "
        "Move it, or choose another folder."
    )
