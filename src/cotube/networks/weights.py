"""Where the networks' weights come from."""

import hashlib
import logging
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from cotube.errors import CotubeError, UsageError

FILE = "model.safetensors"
LONGEST_WAIT = 86_400
"""Seconds. Users of a mirror set the hub's timeout to decades, which its HTTP library cannot count."""
HEAD_WIDTH = 64
"""Values in each attention head, in every size of DINOv2."""
LEAST_DEPTH, FULL_DEPTH = 4, 12
"""How many of DINOv2's layers can be run."""


@dataclass(frozen=True)
class Model:
    repository: str
    revision: str
    sha256: str
    megabytes: int
    width: int = 0
    """Of a token."""
    subfolder: str = ""
    """Where it lies in a folder of weights."""

    @property
    def address(self) -> str:
        return f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{FILE}"


MODELS = {
    "dinov2-small": Model(
        "facebook/dinov2-with-registers-small",
        "0d9846e56b43a21fa46d7f3f5070f0506a5795a9",
        "78e7f952c5af83cf6da38f08ff52b062bbe00c1adf39c4c7e0361969f27abae7",
        88,
        width=384,
    ),
    "dinov2-base": Model(
        "facebook/dinov2-with-registers-base",
        "a1d738ccfa7ae170945f210395d99dde8adb1805",
        "7a6f7b3b9fa4b8732e707476a03cd6cdce210048582f21aafb7991c17d98e362",
        346,
        width=768,
    ),
}
SEGMENTER = Model(
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    156,
    subfolder="sam2.1-hiera-tiny",
)


def weights_in(folder: Path, model: Model) -> Path:
    """Return the weights file in a folder that the user names, without reading it."""
    folder /= model.subfolder
    if not (folder / FILE).is_file():
        raise UsageError(f"{folder} is not a folder with {FILE} in it. Save {model.address} in one.")
    return folder / FILE


def checked_weights(model: Model, folder: Path | None) -> Path:
    """Return the pinned weights from `folder`, or else the publisher's, which download on first use."""
    path = _downloaded(model) if folder is None else weights_in(folder, model)
    if _sha256(path, path.stat().st_mtime_ns) != model.sha256:
        # The hub's cache is made of links, and deleting a link would bring the same file back.
        remedy = f"Save {model.address} instead" if folder else f"Delete {path.resolve()} and run again"
        raise UsageError(f"{path} is not the weights of {model.repository}, or is incomplete. {remedy}.")
    return path


@lru_cache
def _sha256(path: Path, modified: int) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _downloaded(model: Model) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    constants.HF_HUB_DISABLE_TELEMETRY = True  # The caller may have imported the library already.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    if isinstance(cached := try_to_load_from_cache(model.repository, FILE, revision=model.revision), str):
        return Path(cached)
    if not constants.HF_HUB_OFFLINE:
        # A warning is the one level that shows where logging has not been set up.
        logging.getLogger(__name__).warning(
            "Downloading %s (%d MB). This happens once.", model.repository, model.megabytes
        )
    try:
        return Path(hf_hub_download(model.repository, FILE, revision=model.revision, token=False))
    except Exception as error:  # The hub's errors, its HTTP library's and the disk's share no base class.
        cause = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else _first_cause(error)
        raise CotubeError(
            f"The weights of {model.repository} could not be downloaded ({cause}). Put that right and run "
            f"again, or save {model.address} as {Path('FOLDER', model.subfolder, FILE)} and pass "
            "--weights FOLDER. --preset paper needs no weights."
        ) from error


def _first_cause(error: BaseException) -> str:
    """The hub reports most faults as a lost connection, with the real one as the cause."""
    while isinstance(error, FileNotFoundError) and error.__cause__:
        error = error.__cause__
    return f"{type(error).__name__}: {' '.join(str(error).split()).rstrip('.')}"
