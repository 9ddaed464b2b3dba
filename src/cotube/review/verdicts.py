"""How one video compares with the truth, in the terms of `cotube eval`."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from cotube.evaluation import evaluate
from cotube.evaluation.comparison import comparisons
from cotube.evaluation.detection import top_overlaps
from cotube.evaluation.matching import HIT
from cotube.types import Result

_FIGURES = {"f1": "F1", "corloc": "CorLoc", "false_boxes": "False boxes"}


@dataclass(frozen=True)
class Verdict:
    """How one frame went."""

    text: str
    fault: float
    """0 for a hit. For a miss, the boxes that are missing or extra, and more the less they overlap."""


def figures(result: Result, truth: Result) -> list[dict[str, Any]]:
    """Return what `cotube eval` says of the one video in `result` and `truth`."""
    if not comparisons(result, truth):
        return []
    values = evaluate(result, truth).as_dict()
    return [
        {"title": title, "value": values[name], "lowerIsBetter": name == "false_boxes"}
        for name, title in _FIGURES.items()
        if values[name] is not None
    ]


def verdicts(result: Result, truth: Result) -> dict[int, Verdict]:
    """Judge each frame that is scored. A run with one box a frame need find only one of the instances."""
    judged = {}
    for whole in comparisons(result, truth).values():
        video, overlaps = whole.judged(), top_overlaps(whole)
        true, found = (Counter(rows.frames.tolist()) for rows in (video.true, video.found))
        right = Counter(video.true.frames[video.pairs.hits().most().true].tolist())
        for frame in sorted(true.keys() | video.empty):
            if not true[frame]:
                judged[frame] = Verdict("Truth: absent", found[frame])
            elif found[frame] <= 1 and (true[frame] == 1 or result.settings.get("all_instances") is False):
                overlap = overlaps[frame]
                judged[frame] = Verdict(f"IoU {overlap:.2f}", 0 if overlap > HIT else 2 - overlap)
            else:
                extra = found[frame] - right[frame]
                text = f"{right[frame]} of {true[frame]} found" + (f", {extra} extra" if extra else "")
                judged[frame] = Verdict(text, true[frame] - right[frame] + extra)
    return judged
