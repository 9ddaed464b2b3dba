"""What the folders in a video's name say: its label, and its part of the user's split."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

CAMERA_FOLDERS = re.compile(
    r"(?i:DCIM|AVCHD|BDMV|M4ROOT|XDROOT|MP_ROOT|SD_VIDEO|VIDEO_TS|BPAV)|PRIVATE|STREAM|CLIP|CONTENTS"
    r"|[1-9]\d\d(?=\d*[A-Z_])[A-Z0-9_]{5}"
)
"""A card's standard folders, and numbered ones such as 100MEDIA."""
SPLIT_FOLDERS = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}


def stated_splits(names: Collection[str]) -> dict[str, str]:
    """Return `train`, `val` or `test` for each of a run's videos whose top folder says so.

    A train is also a thing to find. So with no other split beside it, `train` is a label, unless it is
    the only top folder and has folders of its own.
    """
    tops = {name: name.partition("/")[0].lower() for name in names if "/" in name}
    splits = {name: SPLIT_FOLDERS[top] for name, top in tops.items() if top in SPLIT_FOLDERS}
    only_train = set(splits.values()) == {"train"}
    if only_train and (len(splits) < len(tops) or all(name.count("/") == 1 for name in splits)):
        return {}
    return splits


def labels_of(names: Collection[str]) -> dict[str, str]:
    """Return each video's label, in the spelling that most of that label's videos have."""
    splits, written = stated_splits(names), {}
    for name in names:
        folders = name.split("/")[name in splits : -1]
        written[name] = folders[0] if folders and not CAMERA_FOLDERS.fullmatch(folders[0]) else ""
    counts = Counter(written.values())
    usual: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], len(label), label)):
        usual.setdefault(label_key(label), label)
    return {name: usual[label_key(label)] for name, label in written.items()}


def label_key(label: str) -> str:
    """Return what two labels share if they differ only in letter case or Unicode form."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", label).casefold())
