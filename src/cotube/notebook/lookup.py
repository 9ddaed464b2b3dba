"""Find the video and the frame that a user asks for, and name them."""

from difflib import get_close_matches
from numbers import Integral

from cotube.errors import UsageError
from cotube.formats.names import named_videos
from cotube.types import Result, Video


def video_named(result: Result, name: str) -> Video:
    """Return one of a result's videos. Of those in truth and hints, only the name is known."""
    if video := next((video for video in result.videos if video.name == name), None):
        return video
    if name in (names := named_videos(result)):
        return Video(name=name)
    guess = "".join(f", such as {near!r}" for near in get_close_matches(str(name), names, 1, cutoff=0))
    raise UsageError(f"The result has no video {name!r}. Give a path below CLIPS, as text{guess}.")


def check_frame(video: Video, frame: int) -> None:
    """Refuse a frame that the video does not have."""
    if video.status == "failed":
        raise UsageError(f"{video.name} has no frames, because the run could not read it. {video.error}")
    if not isinstance(frame, Integral) or not 0 <= frame < (video.frame_count or float("inf")):
        end = f" to {video.frame_count - 1}" if video.frame_count else ""
        raise UsageError(f"{video.name} has no frame {frame}. Give a whole number from 0{end}.")


def printable(name: str) -> str:
    """Spell out the bytes of a file name that are not UTF-8, which no page or font can take."""
    return name.encode("utf-8", "backslashreplace").decode()
