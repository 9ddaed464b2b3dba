"""Take in new hints, and gather all that apply to the footage as it is now."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from cotube.errors import UsageError
from cotube.formats.hints import HINTS
from cotube.formats.names import named_videos
from cotube.formats.owners import (
    SET_ASIDE,
    Owned,
    Owner,
    joined,
    next_set_aside,
    read_owned,
    read_owners,
    write_owned,
)
from cotube.formats.returned import fitted
from cotube.intake.folder import last_run
from cotube.intake.following import Signatures, destinations, followed, with_given
from cotube.intake.inputs import Inputs
from cotube.intake.margins import shifted, with_offsets
from cotube.intake.options import Location, Notify
from cotube.loading import load
from cotube.runtime.lock import editing_hints
from cotube.runtime.wording import counted, for_shell, listed
from cotube.types import Result, Source


@dataclass(frozen=True)
class Given:
    """The hints that were passed to this run."""

    hints: Result = field(default_factory=Result)
    saved: float = float("inf")
    """When their file was written."""
    insisted: bool = False
    """Whether they were set aside, and the user says that they fit all the same."""


def read_hints(hints: Location | Result | None, inputs: Inputs, out: Path, notify: Notify) -> Given:
    """Read new hints. If they name none of the videos, now or earlier, they were meant for another run."""
    if hints is None:
        return Given()
    new, messages = fitted(hints if isinstance(hints, Result) else load(hints), list(inputs.sources.values()))
    for message in messages:
        notify(message)
    known = {*inputs.sources, *(video.name for video in last_run(out).videos)}
    known.update(name for owner in read_owners(out) for name in (owner.video, *owner.earlier_names))
    if not (named := named_videos(new)):
        notify("The given hints are empty.")
    elif named.isdisjoint(known):
        raise UsageError(
            f"The hints name none of the videos: they have {min(named)!r}, and CLIPS has "
            f"{min(inputs.sources)!r}. A video is named by its path below CLIPS."
        )
    new = replace(new, videos=())
    if isinstance(hints, Result):
        return Given(new)
    path = Path(hints).resolve()
    insisted = path.parent == out and bool(SET_ASIDE.fullmatch(path.name))
    return Given(new) if path.is_dir() else Given(new, path.stat().st_mtime, insisted)


def gather_hints(out: Path, given: Given, inputs: Inputs, earlier: Result, notify: Notify) -> Result:
    """Store new hints, let all follow their footage, and return those that are not set aside."""
    now, then = inputs.signatures, Signatures({video.name: video.signature for video in earlier.videos})

    def owner_of(owner: Owner) -> Owner:
        """Rows that were added since the last run were made on the footage that it saw."""
        return owner if owner.signature else (then if then.by_name.get(owner.video) else now).signed(owner)

    with editing_hints:
        stored = read_owned(out, [*now.by_name, *then.by_name])
        owned = {owner_of(one): rows for one, rows in stored.items()}
        older = {
            video: then.signed(Owner(video))
            for video in named_videos(given.hints)
            if then.by_name.get(video)
            and not now.shows(video, then.by_name[video])
            and (video not in inputs.sources or given.saved < _arrival(inputs.sources[video]))
        }
        owned, meant = with_given(owned, given.hints, {} if given.insisted else older, now, given.insisted)
        places = destinations(owned, now)
        after = with_offsets(followed(owned, places, now, next_set_aside(out)), inputs.sources, earlier)
        write_owned(out, stored, after)
    _report(out, owned, places, after, meant, notify)
    hints = joined(shifted(rows, owner) for owner, rows in after.items() if owner.file == HINTS)
    if used := named_videos(hints).intersection(inputs.sources):
        notify(f"Using the hints on {counted(len(used), 'video')}.")
    if unknown := sorted(named_videos(hints).difference(inputs.sources)):
        notify(f"The hints on these videos are kept, but they are not in CLIPS: {listed(unknown)}")
    return hints


def _arrival(source: Source) -> float:
    """Return when footage was put in its place."""
    status = source.path.lstat()
    return max(status.st_mtime, status.st_ctime)


def _report(
    out: Path, owned: Owned, places: Mapping[Owner, str], after: Owned, meant: set[Owner], notify: Notify
) -> None:
    if moved := [
        f"{one.video} to {name}" for one, name in places.items() if one.file == HINTS and name != one.video
    ]:
        notify(f"Hints follow their renamed videos: {listed(moved)}")
    if back := [name for one, name in places.items() if one.file != HINTS]:
        notify(f"This footage is back, and so are its hints: {listed(back)}")
    touched = {(one.video, one.signature) for one in owned if one.file == HINTS or one in meant}
    aside = [one for one in after if one.file != HINTS and (one.video, one.signature) in touched]
    for file in sorted({one.file for one in aside}):
        command = for_shell("cotube", "update", str(out), "--hints", str(out / file))
        notify(
            "These videos are no longer the footage that their hints were made on: "
            f"{listed([one.video for one in aside if one.file == file])}. The hints are set aside until it "
            f"returns. If they still fit, use `{command}`."
        )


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
