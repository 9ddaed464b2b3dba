"""What the review page knows about one video, as data that JSON can hold."""

import json
from collections.abc import Collection, Mapping
from statistics import fmean
from typing import Any

import numpy as np

from cotube.formats.boxes_csv import decimals
from cotube.formats.names import to_cell
from cotube.formats.table import quoted
from cotube.review.inputs import only, rows_by_frame
from cotube.review.media import Media, digest
from cotube.review.spots import doubtful_spots, peaks, spot_gap, thumbnail_frames
from cotube.review.verdicts import figures, verdicts
from cotube.types import Hint, Result, Video


class VideoData:
    """A video's boxes, with its hints applied, beside those hints and the truth."""

    def __init__(self, video: Video, result: Result, hints: Result, truth: Result) -> None:
        def shown(by_frame: Mapping[int, Any]) -> dict[int, Any]:
            return {frame: value for frame, value in by_frame.items() if frame < video.frame_count}

        self.video, self._result, self._truth = video, only(result, video), only(truth, video)
        self._hints: dict[int, Hint] = shown(hints.hints_by_frame(video.name))
        self._found = shown(rows_by_frame(result, video.name))
        self._true = {
            frame: [row[:4] for row in rows]
            for frame, rows in shown(rows_by_frame(truth, video.name)).items()
        }
        self._verdicts = shown(verdicts(self._result, self._truth))
        self._faults = {frame: verdict.fault for frame, verdict in self._verdicts.items() if verdict.fault}
        self._scores = {frame: min(row[4] for row in rows) for frame, rows in self._found.items()}

    def thumbnail_frames(self) -> list[int]:
        """Choose frames that have true boxes or misses, or else boxes, with the worst among them."""
        telling = sorted(self._true.keys() | self._faults.keys()) or list(self._found)
        quality = {frame: -fault for frame, fault in self._faults.items()} or self._scores
        return thumbnail_frames(self.video.frame_count, telling, quality)

    def script(self) -> str:
        """Return the script that gives the player each frame's rows, true boxes and verdict."""
        judged = {frame: {"text": one.text, "miss": one.fault > 0} for frame, one in self._verdicts.items()}
        details: dict[str, dict[int, Any]] = {"found": self._found, "truth": self._true, "verdicts": judged}
        pairs = {name: list(values.items()) for name, values in details.items()}
        return script("document.currentScript.details", pairs)

    def summary(self, media: Media | str, provisional: Collection[int] = ()) -> dict[str, Any]:
        """Return what the overview shows.

        Args:
            media: The video's pictures, or why it has none.
            provisional: The tracks that only stand in until the next run.
        """
        video, faults = self.video, np.zeros(self.video.frame_count, np.float32)
        faults[list(self._faults)] = list(self._faults.values())
        complete = [frame for frame, hint in self._hints.items() if not hint.partial]
        return {
            "id": digest(video.name),
            "name": video.name,
            "cell": quoted(to_cell(video.name)),
            "label": video.label,
            "width": video.width,
            "height": video.height,
            "frames": video.frame_count,
            "fps": video.fps,
            "shots": video.shots,
            "analysed": video.analysed or (0, video.frame_count),
            "region": video.region,
            "secondInstance": video.second_instance,
            "doubtfulJoins": video.doubtful_joins,
            "otherKind": video.other_kind,
            "status": video.status,
            "error": video.error,
            "boxed": len(self._found),
            "score": round(fmean(self._scores.values()), 3) if self._scores else 0,
            "figures": figures(self._result, self._truth),
            "missed": len(self._faults) / max(len(self._verdicts), 1),
            "hints": _stretches(self._hints),
            "provisional": sorted(provisional),
            "spotGap": spot_gap(video),
            "doubts": doubtful_spots(self._result, video, complete),
            "misses": peaks(faults, spot_gap(video)),
        } | ({"error": media, "thumbnails": []} if isinstance(media, str) else self._pictures(media))

    def _pictures(self, media: Media) -> dict[str, Any]:
        return {
            "details": f"data/{digest(self.video.name)}.js",
            "media": media.preview,
            "strip": media.strip,
            "aspect": media.aspect,
            "thumbnails": [
                {
                    "frame": frame,
                    "found": self._found.get(frame, []),
                    "truth": self._true.get(frame, []),
                    "miss": frame in self._faults,
                }
                for frame in media.thumbnails
            ],
        }


def to_json(data: object) -> str:
    """Spell data in ASCII, which can also hold a file name that is not valid Unicode."""
    return json.dumps(data, separators=(",", ":"))


def script(target: str, data: object) -> str:
    """Spell an assignment in JavaScript."""
    return f"{target} = {to_json(data)};\n"


def _stretches(hints: Mapping[int, Hint]) -> list[list[Any]]:
    """Return `start, stop, hint` for each run of frames with the same hint."""
    stretches: list[list[Any]] = []
    for frame, hint in hints.items():
        plain = {"boxes": decimals(hint.boxes).tolist(), "names": hint.names, "partial": hint.partial}
        if stretches and stretches[-1][1:] == [frame, plain]:
            stretches[-1][1] += 1
        else:
            stretches.append([frame, frame + 1, plain])
    return stretches
