"""Settings files: TOML as editors save it, or the record of a run."""

import tomllib
from pathlib import Path
from typing import Any

from cotube.errors import UsageError
from cotube.formats.run import is_run, read_record, read_record_file
from cotube.formats.text import read_text


def stored_settings(path: Path) -> dict[str, Any] | None:
    """Return the sections of settings in a run's folder or its run.json, or None if `path` is neither."""
    if path.is_dir() and is_run(path):
        record = read_record(path)
    elif path.is_file() and path.suffix.lower() == ".json":
        record = read_record_file(path)
    else:
        return None
    return {name: section for name, section in record.settings.items() if isinstance(section, dict)}


def read_settings(path: Path) -> dict[str, Any]:
    """Return a file's settings as nested tables, with keys in lower case and `-` as `_`."""
    if not path.exists() or path.is_dir():
        raise UsageError(f"{path} is not a file. Pass a TOML file of settings, or a run.json.")
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    try:
        return _plain_keys(tomllib.loads(text), path)
    except tomllib.TOMLDecodeError as error:
        last_line = text.rstrip().count("\n") + 1
        fault = str(error).replace("end of document", f"line {last_line}")
        raise UsageError(
            f"{path} is not valid TOML: {fault}. Write each setting once, as `name = 1.5`, "
            '`name = true` or `name = "text"`, with a decimal point and straight quotes.'
        ) from None


def _plain_keys(table: dict[str, Any], path: Path) -> dict[str, Any]:
    plain: dict[str, Any] = {}
    spellings: dict[str, str] = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if spellings.setdefault(name, key) != key:
            raise UsageError(f"{path} sets {name} twice, as {spellings[name]} and as {key}. Delete one.")
        plain[name] = _plain_keys(value, path) if isinstance(value, dict) else value
    return plain
