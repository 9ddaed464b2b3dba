"""Training and validation parts. Videos that show the same go to one part, since their frames are alike."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from cotube.formats.exchange import Picture
from cotube.runtime.wording import listed
from cotube.types import Video


def split(
    pictures: Sequence[Picture], videos: Sequence[Video], given: Mapping[str, str], share: float
) -> tuple[list[Picture], list[str]]:
    """Give each picture its part, and return notes on what the split could not do.

    Args:
        given: The part of each of these videos that the user's folders name.
    """
    shown: dict[str, set[str]] = defaultdict(set)
    for picture in pictures:
        shown[picture.video].update(picture.labels)
    recording = recordings(videos)
    placed: dict[str, set[str]] = defaultdict(set)
    for video, part in given.items():
        placed[recording[video]].add(part)
    parts = {video: given.get(video) or min(placed[recording[video]], default="") for video in shown}
    free = {video: labels for video, labels in shown.items() if not parts[video]}
    groups = _groups(free, videos, recording)
    held = _held_out(free, groups, share)
    parts |= {video: "val" if groups[video] in held else "train" for video in free}

    notes = []
    if leaks := sorted(video for video in given if video in shown and len(placed[recording[video]]) > 1):
        notes.append(
            f"Your folders put copies or chapters of one recording in different parts: {listed(leaks)}. "
            "Move them together, or expect too good a score."
        )
    covered = {
        part: set().union(*(shown[it] for it in shown if parts[it] == part)) for part in ("train", "val")
    }
    classes = set().union(*shown.values())
    if untrained := sorted(classes - covered["train"]):
        notes.append(f"No training image for {listed(untrained)}: add videos to your train folder.")
    if share and (lone := sorted(classes - covered["val"])):
        notes.append(
            f"Too few videos to validate on for {listed(lone)}. Add another recording"
            f"{' below val/' if given else ''}: frames of the same one would give too good a score."
        )
    return [replace(it, part=parts[it.video]) for it in pictures], notes


def recordings(videos: Sequence[Video]) -> dict[str, str]:
    """Name each video's recording, which its copies and chapters share."""
    return {video.name: video.recording or video.name for video in videos}


def _groups(
    shown: Mapping[str, set[str]], videos: Sequence[Video], recording: Mapping[str, str]
) -> dict[str, tuple[str, bool]]:
    """Group videos by camera, but by recording where one camera is all that a class has."""
    views = {recording[video.name]: video.camera for video in videos if video.camera}
    camera = {video: views.get(recording[video], recording[video]) for video in shown}
    cameras = defaultdict(set)
    for video, labels in shown.items():
        for label in labels:
            cameras[label].add(camera[video])
    apart = {recording[it] for it, labels in shown.items() if any(len(cameras[one]) == 1 for one in labels)}
    return {it: (recording[it], True) if recording[it] in apart else (camera[it], False) for it in shown}


def _held_out(
    shown: Mapping[str, set[str]], groups: Mapping[str, tuple[str, bool]], share: float
) -> set[tuple[str, bool]]:
    """Choose groups for each class in turn, and never the last that any class has to train on."""
    sizes: dict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)
    classes_of = defaultdict(set)
    for video, labels in shown.items():
        classes_of[groups[video]].update(labels)
        for label in labels:
            sizes[label][groups[video]] += 1
    held: set[tuple[str, bool]] = set()
    left = {label: len(own) for label, own in sizes.items()}
    for label, own in sorted(sizes.items(), key=lambda it: (len(it[1]), it[0])):
        wanted, half = validation_count([name for name, _ in own], share), own.total() / 2
        for group in sorted(own, key=lambda it: (own[it] > half, lot(it[0]), it)):
            spare = group not in held and all(left[it] > 1 for it in classes_of[group])
            if spare and len(own) - left[label] < wanted:
                held.add(group)
                left.update({it: left[it] - 1 for it in classes_of[group]})
    background = {group for group, own in classes_of.items() if not own and lot(group[0]) < share}
    return held | background if held else held


def validation_count(groups: Collection[str], share: float) -> int:
    """Count a class's groups to hold out by a hash of their names, so that adding others rarely moves any.

    Two or more always give both parts, and chance never gives much over twice the share.
    """
    if not share or len(groups) < 2:
        return 0
    count = sum(lot(group) < share for group in groups)
    return max(1, min(count, len(groups) - 1, round(2 * share * len(groups))))


def lot(video: str) -> float:
    """Return a number in 0..1 that depends on the name alone."""
    return int.from_bytes(hashlib.sha256(video.encode(errors="surrogateescape")).digest()[:6]) / 2**48
