"""Names of exported files. They spell out the video and frame, as tools keep names and drop extra fields.

Frame 12 of `otter/a b.mp4` is `otter--a~20b.mp4@000012`, and the whole video is `otter--a~20b.mp4@all`.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from urllib.parse import unquote

from cotube.types import Stretch

LONGEST_STEM, LONGEST_FOLDER = 90, 40
"""With these, a path leaves 80 of the 259 characters that Windows allows for the export's own folder."""
_SHORTENED = "~~"
_DEVICES = r"^(?i:con|prn|aux|nul|com\d|lpt\d)(?=\.|$)"
_UNSAFE = (
    r"[^A-Za-z0-9_./-]"
    r"|^[.-]"  # a hidden file, an option
    r"|-(?=[-/])|(?<=/)-"  # would run into the "--" that stands for a slash
    rf"|{_DEVICES}"
)
_EXPORTED = re.compile(r"([A-Za-z0-9_.~-]+)@(?:(\d{6,9})|all)(?![A-Za-z0-9])")
_DIGEST = re.compile(r"~~([0-9a-f]{16})$")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(?:-|__)")
_UPLOADED = re.compile(r"(.+?)(?:(\d{6})(?:\.jpg|-\d{6}\.mp4)|all\.mp4)")


def file_stems(videos: Collection[str]) -> dict[str, str]:
    """Give each video a portable ASCII name that stays unique where file names ignore case."""
    spellings = Counter(video.lower() for video in videos)
    return {
        video: _shortened(_spell(video, _UNSAFE + "|[A-Z]" * (spellings[video.lower()] > 1)), LONGEST_STEM)
        for video in videos
    }


def folder_name(label: str) -> str:
    """Name a class's folder: as the class, but for what a file system refuses or hides."""
    return _shortened(_spell(label, rf'[<>:"/\\|?*~]|^\.|\.$|{_DEVICES}'), LONGEST_FOLDER)


def frame_name(stem: str, frame: int) -> str:
    """Name one frame of a video, without an extension."""
    return f"{stem}@{frame:06d}"


def video_name(stem: str, stretch: Stretch | None = None) -> str:
    """Name a whole video or a stretch of it, without an extension."""
    return f"{frame_name(stem, stretch[0])}-{stretch[1] - 1:06d}" if stretch else f"{stem}@all"


def full_name(video: str, stretch: Stretch | None = None) -> str:
    """As `video_name`, inside a file, where there is no need to shorten it."""
    return video_name(_spell(video, _UNSAFE), stretch)


def identify(name: str) -> tuple[str, int] | None:
    """Return the video and the first frame that an exported file's name or path spells out.

    A shortened name stands for its video as it is, until `Origins` is asked.
    """
    match = _EXPORTED.match(_last_part(name))
    if match is None:
        return None
    spelled = unquote(match[1].replace("--", "/").replace("~", "%"), errors="surrogateescape")
    return match[1] if _SHORTENED in match[1] else spelled, int(match[2] or 0)


def origin(name: str) -> tuple[str, int]:
    """As `identify`. Any other name is that of a video or photo of its own."""
    return identify(name) or (name.replace("\\", "/"), 0)


class Origins:
    """Finds a run's videos behind names that were shortened for export, or changed by a tool."""

    def __init__(self, videos: Collection[str]) -> None:
        self._videos = set(videos)
        self._aliases: dict[str, set[str]] = defaultdict(set)
        for video, stem in file_stems(videos).items():
            digests = [_digest(_spell(video, _UNSAFE + more)) for more in ("", "|[A-Z]")]
            last = _last_part(video)
            for alias in (*digests, _as_uploaded(stem), last, _as_uploaded(last), last.rpartition(".")[0]):
                self._aliases[alias].add(video)

    def __call__(self, name: str) -> tuple[str, int] | None:
        """Return the one video that can be meant, and the frame of it at which `name` starts."""
        for whole in (name, _UPLOAD_PREFIX.sub("", name)):
            if whole in self._videos:
                return whole, 0
        last = _last_part(name)
        bare = _UPLOAD_PREFIX.sub("", last)
        # A name with folders of its own, such as dog/1.jpg, is not cat/1.jpg.
        guesses = [(bare, 0)] if bare != last or last == name else []
        if digest := _DIGEST.search(name):
            guesses.append((digest[1], 0))
        if uploaded := _UPLOADED.fullmatch(bare):
            guesses.append((uploaded[1], int(uploaded[2] or 0)))
        for alias, frame in guesses:
            if len(videos := self._aliases.get(alias, ())) == 1:
                return min(videos), frame
        parts = name.split("/")
        below = ("/".join(parts[start:]) for start in range(1, len(parts) - 1))
        return next(((video, 0) for video in below if video in self._videos), None)


def _last_part(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def _as_uploaded(name: str) -> str:
    """Return what Label Studio, through Django, leaves of a file's name."""
    return re.sub(r"[^-\w.]", "", name.replace(" ", "_"))


def _shortened(name: str, longest: int) -> str:
    ending = _SHORTENED + _digest(name)
    return name if len(name) <= longest else name[: longest - len(ending)] + ending


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:16]


def _spell(video: str, unsafe: str) -> str:
    def escape(match: re.Match[str]) -> str:
        return "".join(f"~{byte:02X}" for byte in match[0].encode(errors="surrogateescape"))

    return re.sub(unsafe, escape, video).replace("/", "--")
