"""What an export wrote, what it left out, and how to keep that."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from cotube.runtime.wording import counted


class Reason(Enum):
    """Why something was left out: what is counted, the cause, and the way to keep it."""

    FAILED = "video", "could not be read", "repair the file and repeat `cotube run`"
    REJECTED = "video", "rejected in hints.csv", "--keep-rejected"
    REJECTED_IN_RUN = "video", "rejected before the last run", "hint one of its frames, repeat `cotube run`"
    LOST = "frame", "its image could not be read", "repair the file and repeat `cotube run`"
    UNSEARCHED = "frame", "outside the part that was analysed", "run on all of it"
    OTHER_KIND = "frame", "its video shows another kind of object than its label's others", "--min-score 0"
    UNSURE = "frame", "the box is unsure", "--min-score 0"
    IGNORED = "box", "unsure, so written as a distractor, which is not scored", "--min-score 0"
    OUTSIDE = "frame", "the box covers less than a pixel of the picture", "correct it in `cotube review`"
    SECOND_INSTANCE = (
        "frame",
        "a second instance has no box",
        "--keep-unlabelled, or box it by running without --main-instance",
    )
    INCOMPLETE = "frame", "an instance may have no box", "--keep-unlabelled, or correct it in `cotube review`"
    OTHER_CLASS = "frame", "an object of another class has no box", "--keep-unlabelled"
    NOTHING_FOUND = (
        "frame",
        "no box, but no evidence that the object is absent",
        "--keep-empty, or mark it empty in `cotube review`",
    )
    PARTLY_READ = "frame", "no box, in a video that was only partly read", "--keep-empty"
    NEAR_A_BOX = "frame", "no box, but too near one to count as empty", "--absence-margin 0"
    BLANK = "frame", "a box lies on a blank picture", "confirm it in `cotube review`"
    FLOOD = "frame", "its recording would flood its class", "--balance inf"
    DUPLICATE = "frame", "nearly the same as one that was kept", "--min-change 0"
    SPARE_BACKGROUND = "frame", "empty, and there is enough background", "--background inf"

    def __init__(self, unit: str, cause: str, remedy: str) -> None:
        self.unit, self.cause, self.remedy = unit, cause, remedy


@dataclass(frozen=True, kw_only=True)
class ExportSummary:
    """The outcome of an export. `str()` gives the report that the command line prints."""

    format: str
    directory: Path
    classes: tuple[str, ...]
    """In the order of their ids."""
    videos: int
    boxes: int
    """For CVAT and Label Studio, the keyframes. For visits, the tracks."""
    images: Mapping[str, int] = field(default_factory=dict)
    """Image data sets: the size of `train`, of `val`, and of `test` if there is one."""
    boxes_by_class: Mapping[str, int] = field(default_factory=dict)
    """Image data sets: of each class that has any."""
    background: int = 0
    """How many images are empty."""
    left_out: Mapping[Reason, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        videos = counted(self.videos, "video")
        units = {"cvat": "keyframe", "label-studio": "keyframe", "visits": "track"}
        boxes = counted(self.boxes, units.get(self.format, "box"))
        lines = [f"Wrote {self.format} to {self.directory}"]
        if self.images:
            parts = ", ".join(f"{count:,} {part}" for part, count in self.images.items())
            images = counted(sum(self.images.values()), "image")
            content = "" if self.format == "crops" else f": {boxes}, {self.background:,} empty"
            lines.append(f"  {images} ({parts}) from {videos}{content}")
        else:
            lines.append(f"  {videos}, {boxes}")
        lines.append(f"  Classes: {', '.join(self.classes)}")
        if self.left_out:
            lines += ["Left out:", *omissions(self.left_out, "crop" if self.format == "crops" else "frame")]
        return "\n".join([*lines, *self.notes])


def omissions(left_out: Mapping[Reason, int], image: str = "frame") -> list[str]:
    """Return a line for each reason that applied."""
    return [
        f"  {counted(left_out[reason], reason.unit.replace('frame', image))}: {reason.cause}. "
        f"To keep: {reason.remedy}"
        for reason in Reason
        if left_out.get(reason)
    ]
