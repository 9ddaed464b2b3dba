"""The figures of each video, each label and the whole."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from statistics import fmean
from typing import Any

from cotube.evaluation.comparison import Comparison, ResultOrPath, comparisons, paired
from cotube.evaluation.detection import Detections, average_precision, detections, top_overlaps
from cotube.evaluation.identity import Identities, hota, identities, idf1
from cotube.formats.names import named_videos
from cotube.types import Result

COUNTS = ("frames", "empty_frames", "unanalysed_frames", "id_switches")
"""The figures that add up. The others are percentages."""


@dataclass(frozen=True, kw_only=True)
class Scores:
    """Percentages, each None where the truth has no frame to measure it on."""

    corloc: float | None
    """Frames whose box has an IoU above 0.5 with a true one."""
    corloc75: float | None
    iou: float | None
    corloc_pooled: float | None
    """CorLoc with every frame weighing the same, where the three above weigh every video the same."""
    false_boxes: float | None
    """Frames without an object that got a box, every frame weighing the same."""
    frames: int
    """How many frames have an object."""
    empty_frames: int
    unanalysed_frames: int
    """How many frames of the truth are not scored, because the run was told to leave them out."""
    precision: float | None
    """Boxes that match a true one, one to one. From here on, every box counts and weighs the same."""
    recall: float | None
    f1: float | None
    ap50: float | None
    """COCO's average precision at an IoU of 0.5."""
    idf1: float | None
    """This and the next two cover the videos whose truth names its individuals."""
    hota: float | None
    id_switches: int | None

    def as_dict(self) -> dict[str, Any]:
        """Return the figures to one decimal, ready for JSON."""
        values = {field.name: getattr(self, field.name) for field in fields(Scores)}
        return {name: None if value is None else round(value, 1) for name, value in values.items()}


@dataclass(frozen=True, kw_only=True)
class Evaluation(Scores):
    """The scores averaged over videos, and their breakdown."""

    over_labels: Scores
    """The mean of the labels' figures, as in the paper."""
    labels: Mapping[str, Scores]
    videos: Mapping[str, Scores]
    missing: tuple[str, ...]
    """The truth's videos that the result lacks, failed on or rejects. Their frames count as misses."""
    notes: tuple[str, ...]
    """What was scaled or left out, in fitting an annotation tool's boxes to the run."""

    def as_dict(self) -> dict[str, Any]:
        """Return what `cotube eval --json` prints."""
        return super().as_dict() | {
            "over_labels": self.over_labels.as_dict(),
            "labels": {label: scores.as_dict() for label, scores in self.labels.items()},
            "videos": {video: scores.as_dict() for video, scores in self.videos.items()},
            "missing": list(self.missing),
            "notes": list(self.notes),
        }


@dataclass(frozen=True)
class _Outcome:
    """How one video went."""

    overlaps: dict[int, float]
    boxed_though_empty: list[bool]
    unanalysed: int
    detections: Detections
    identities: Identities | None


def evaluate(result: ResultOrPath, truth: ResultOrPath) -> Evaluation:
    """Score a result's boxes and tracks against the true ones."""
    result, truth, notes = paired(result, truth)
    outcomes = {video: _outcome(compared) for video, compared in comparisons(result, truth).items()}
    true_labels, found_labels = _labels(truth), _labels(result)
    by_label = defaultdict(list)
    for video, outcome in outcomes.items():
        folder = video.partition("/")[0] if "/" in video else ""
        by_label[true_labels.get(video) or folder or found_labels.get(video, "")].append(outcome)
    labels = {label: _scores(by_label[label]) for label in sorted(by_label)}
    present = named_videos(result) - {v.name for v in result.videos if v.status in ("failed", "rejected")}
    return Evaluation(
        **vars(_scores(list(outcomes.values()))),
        over_labels=_mean_scores(list(labels.values())),
        labels=labels,
        videos={video: _scores([outcome]) for video, outcome in outcomes.items()},
        missing=tuple(video for video in outcomes if video not in present),
        notes=tuple(notes),
    )


def frame_overlaps(result: ResultOrPath, truth: ResultOrPath) -> dict[str, dict[int, float]]:
    """Return, by video and frame, the IoU on each frame that has an object: 0 where there is no box."""
    result, truth, _ = paired(result, truth)
    videos = comparisons(result, truth)
    return {name: top_overlaps(video) for name, video in videos.items() if len(video.true)}


def _labels(result: Result) -> dict[str, str]:
    of_tubes = {tube.video: tube.label for tube in reversed(result.tubes) if tube.label}
    return of_tubes | {video.name: video.label for video in result.videos if video.label}


def _outcome(video: Comparison) -> _Outcome:
    boxed, judged = set(video.found.frames.tolist()), video.judged()
    empty = [frame in boxed for frame in video.empty]
    return _Outcome(top_overlaps(video), empty, video.unanalysed, detections(judged), identities(judged))


def _scores(outcomes: Sequence[_Outcome]) -> Scores:
    videos = [outcome.overlaps.values() for outcome in outcomes if outcome.overlaps]
    empty = [boxed for outcome in outcomes for boxed in outcome.boxed_though_empty]
    boxes = [outcome.detections for outcome in outcomes]
    right, true, found = map(
        sum, zip(*((own.right, own.true, len(own.scores)) for own in boxes), strict=True)
    )
    tracks = [outcome.identities for outcome in outcomes if outcome.identities]
    named, precision = any(own.true for own in tracks), average_precision(boxes)
    return Scores(
        corloc=_percent(fmean(overlap > 0.5 for overlap in video) for video in videos),
        corloc75=_percent(fmean(overlap > 0.75 for overlap in video) for video in videos),
        iou=_percent(fmean(video) for video in videos),
        corloc_pooled=_percent(overlap > 0.5 for video in videos for overlap in video),
        false_boxes=_percent(empty),
        frames=sum(map(len, videos)),
        empty_frames=len(empty),
        unanalysed_frames=sum(outcome.unanalysed for outcome in outcomes),
        precision=100 * right / found if found else None,
        recall=100 * right / true if true else None,
        f1=200 * right / (true + found) if true + found else None,
        ap50=None if precision is None else 100 * precision,
        idf1=100 * idf1(tracks) if named else None,
        hota=100 * hota(tracks) if named else None,
        id_switches=sum(own.switches for own in tracks) if named else None,
    )


def _percent(shares: Iterable[float]) -> float | None:
    values = list(shares)
    return 100 * fmean(values) if values else None


def _mean_scores(groups: Sequence[Scores]) -> Scores:
    def combined(name: str) -> Any:
        values = [value for group in groups if (value := getattr(group, name)) is not None]
        return (sum(values) if name in COUNTS else fmean(values)) if values else None

    return Scores(**{field.name: combined(field.name) for field in fields(Scores)})
