"""Take in new hints, and gather all that apply."""

from collections.abc import Sequence
from pathlib import Path

from cotube.errors import UsageError
from cotube.formats.hints import add_hints, stored_hints
from cotube.formats.names import matched, named_videos
from cotube.intake.options import Location, Notify
from cotube.loading import load
from cotube.runtime.lock import editing_hints
from cotube.runtime.wording import counted, listed
from cotube.types import Result


def read_hints(hints: Location | Result | None, names: Sequence[str], notify: Notify) -> Result:
    """Read new hints. If they name none of the videos, they were meant for another run."""
    if hints is None:
        return Result()
    new = matched(hints if isinstance(hints, Result) else load(hints), names)
    if not (named := named_videos(new)):
        notify("The given hints are empty.")
    elif named.isdisjoint(names):
        raise UsageError(
            f"The hints name none of the videos: they have {min(named)!r}, and CLIPS has {names[0]!r}. "
            "A video is named by its path below CLIPS."
        )
    return new


def gather_hints(out: Path, new: Result, names: Sequence[str], notify: Notify) -> Result:
    """Store new hints, and return all that have been given."""
    with editing_hints:
        hints = add_hints(out, new, names) if named_videos(new) else stored_hints(out, names)
    if used := named_videos(hints).intersection(names):
        notify(f"Using the hints on {counted(len(used), 'video')}.")
    if unknown := sorted(named_videos(hints).difference(names)):
        notify(f"The hints on these videos are kept, but they are not in CLIPS: {listed(unknown)}")
    return hints


def check_hinted_frames(result: Result, hints: Result, notify: Notify) -> None:
    """Point out hints that lie past the end of their video, or outside its picture."""
    for video in result.videos:
        hinted = hints.boxes_by_frame(video.name)
        size = video.width, video.height
        if video.frame_count and any(
            ((own[:, :2] >= size) | (own[:, 2:] <= 0)).any() for own in hinted.values()
        ):
            notify(f"A hint on {video.name} lies outside its {size[0]} x {size[1]} pixels. Check the hints.")
        last = max(hinted, default=0)
        if 0 < video.frame_count <= last:
            notify(f"{video.name} ends at frame {video.frame_count - 1}: its hint on frame {last} is unused.")
