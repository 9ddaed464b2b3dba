"""Keep hints with their footage, as files are renamed, replaced, taken away and brought back."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from cotube.formats.hints import HINTS, merged
from cotube.formats.names import named_videos
from cotube.formats.owners import Owned, Owner, hints_of
from cotube.types import Result


@dataclass(frozen=True)
class Signatures:
    """The footage that goes by each name, at one time."""

    by_name: Mapping[str, str]
    continues: Callable[[str, str], bool] = lambda *_: False
    """Whether a named frame folder is the signed one with more images at its end."""

    @cached_property
    def names(self) -> Mapping[str, list[str]]:
        names = defaultdict(list)
        for name, signature in self.by_name.items():
            names[signature].append(name)
        return dict(names)

    def shows(self, name: str, signature: str) -> bool:
        return name in self.by_name and (self.by_name[name] == signature or self.continues(name, signature))

    def signed(self, owner: Owner) -> Owner:
        """Give an owner the footage that goes by its name, if any does."""
        if not (signature := self.by_name.get(owner.video)):
            return owner
        copies = tuple(name for name in self.names[signature] if name != owner.video)
        return replace(owner, signature=signature, copies=copies)


def with_given(
    owned: Owned, given: Result, older: Mapping[str, Owner], now: Signatures, insisted: bool
) -> tuple[Owned, set[Owner]]:
    """Merge new hints into those of the footage that they were made on, and name its owners.

    That is the one that has their video's name, unless they repeat hints of another that had it before: a
    command is often run again with the same file.

    Args:
        older: The last run's footage, for the videos whose present footage they cannot have been made on.
        insisted: Give them to the present footage, whatever they repeat.
    """
    owned, by_name, receivers = dict(owned), defaultdict(list), set()
    for owner in sorted(owned, key=lambda owner: owner.file != HINTS):
        for name in (owner.video, *owner.earlier_names):
            by_name[name].append(owner)
    for video in sorted(named_videos(given)):
        new, meant = hints_of(given, video), older.get(video) or now.signed(Owner(video))
        same = [one for one in by_name[video] if one.signature == meant.signature]
        repeated = [one for one in [*same, *by_name[video]] if _repeats(new, video, owned[one], one.video)]
        owner = [*([] if insisted else repeated), *same, *([] if meant.signature else by_name[video]), meant][
            0
        ]
        owned[owner] = merged(owned.get(owner, Result()), hints_of(new, video, owner.video))
        receivers.add(owner)
    return owned, receivers


def _repeats(new: Result, name: str, stored: Result, stored_name: str) -> bool:
    """Whether hints have a box exactly as it is stored or, lacking boxes, say nothing new."""
    if new.tubes:
        return not set(_boxes(new)).isdisjoint(_boxes(stored))
    known = stored.empty.get(stored_name, frozenset())
    return new.empty.get(name, frozenset()) <= known and len(new.rejected) <= len(stored.rejected)


def _boxes(hints: Result) -> Iterator[tuple[int, bytes]]:
    for tube in hints.tubes:
        yield from zip(tube.frames.tolist(), (box.tobytes() for box in tube.boxes), strict=True)


def destinations(owned: Owned, now: Signatures) -> dict[Owner, str]:
    """Return the present name of each owner whose footage is there."""
    found = {one: one.video for one in owned if one.video in now.by_name and not one.signature}
    found |= {one: one.video for one in owned if now.shows(one.video, one.signature)}
    taken: set[str] = set()
    for by_file_name in True, False:  # Among copies that moved together, each keeps its own hints.
        for owner in (one for one in owned if one not in found):
            names = now.names.get(owner.signature, [])
            if owned[owner].rejected and len(names) <= len(owner.copies):
                continue  # A rejected copy was deleted. The others stay in.
            for name in names:
                fits = not by_file_name or PurePosixPath(name).name == PurePosixPath(owner.video).name
                if fits and name not in taken and name not in owner.copies:
                    found[owner] = name
                    taken.add(name)
                    break
    return found


def followed(owned: Owned, places: Mapping[Owner, str], now: Signatures, set_aside: str) -> Owned:
    """Put hints under their footage's present name, and in `set_aside` if other footage has taken theirs."""
    after: Owned = {}
    holders: dict[str, Owner] = {}
    for owner in sorted(owned, key=lambda one: (one.file == HINTS, places.get(one) == one.video)):
        hints, name = owned[owner], places.get(owner)
        if name is None:
            displaced = owner.file == HINTS and owner.video in now.by_name
            after[replace(owner, file=set_aside) if displaced else owner] = hints
            continue
        names = {owner.video, *owner.earlier_names}
        hints = hints if name == owner.video else hints_of(hints, owner.video, name)
        if earlier := holders.get(name):
            hints, names = merged(after.pop(earlier), hints), names.union(earlier.earlier_names)
        moved = replace(owner, video=name, file=HINTS, earlier_names=tuple(sorted(names - {name})))
        holders[name] = now.signed(moved)
        after[holders[name]] = hints
    return dict(sorted(after.items(), key=lambda item: (item[0].file, item[0].video)))
