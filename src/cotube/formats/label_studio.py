"""Label Studio tasks: boxes in percent of the frame, on keyframes counted from 1."""

import cmath
import json
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element, SubElement

from cotube.errors import FormatError
from cotube.formats.exchange import Clip, Track, write_json, write_xml
from cotube.formats.file_names import identify, origin
from cotube.formats.gathering import (
    FRACTIONS,
    Annotations,
    coordinate,
    frame_number,
    hull,
    reading,
    stated_size,
)
from cotube.formats.text import read_text
from cotube.types import Result, Size


def video_path(clip: Clip) -> str:
    """Return where the copy of a video belongs."""
    return f"videos/{clip.name}.mp4"


def write(root: Path, clips: Sequence[Clip], classes: Sequence[str]) -> None:
    """Write the labelling config, and tasks that find their videos with `root` as the local files' root."""
    view = Element("View")
    labels = SubElement(view, "Labels", name="label", toName="video")
    for name in classes:
        SubElement(labels, "Label", value=name)
    SubElement(view, "Video", name="video", value="$video", frameRate="$fps")
    SubElement(view, "VideoRectangle", name="box", toName="video")
    write_xml(root / "config.xml", view)
    write_json(root / "tasks.json", [_task(clip) for clip in clips])


def _task(clip: Clip) -> dict[str, Any]:
    regions = [
        {
            "id": f"track{number}",
            "type": "videorectangle",
            "from_name": "box",
            "to_name": "video",
            "value": {
                "labels": [track.label],
                "framesCount": clip.frame_count,
                "duration": clip.frame_count / clip.rate,
                "sequence": _sequence(track, clip),
            },
        }
        for number, track in enumerate(clip.tracks)
    ]
    facts = {"width": clip.size[0], "height": clip.size[1], "frames": clip.frame_count}
    return {
        "data": {"video": f"/data/local-files/?d={video_path(clip)}", "fps": clip.rate, "name": clip.video}
        | facts,
        "predictions": [{"model_version": "cotube", "result": regions}],
    }


def _sequence(track: Track, clip: Clip) -> list[dict[str, Any]]:
    percent = track.boxes.astype(float) * 100 / (clip.size * 2)
    return [
        {
            "frame": frame + 1,
            "time": (frame + 1) / clip.rate,
            "enabled": not last,
            "x": round(x1, 4),
            "y": round(y1, 4),
            "width": round(x2 - x1, 4),
            "height": round(y2 - y1, 4),
            "rotation": 0,
        }
        for frame, (x1, y1, x2, y2), last in zip(
            track.frames.tolist(), percent.tolist(), track.last, strict=True
        )
    ]


def recognises(path: Path) -> bool:
    """Tell whether `path` is a JSON list of tasks, or a folder with a `tasks.json`."""
    file = path / "tasks.json" if path.is_dir() else path
    if file.suffix.lower() != ".json" or not file.is_file():
        return False
    with file.open("rb") as stream:
        start = stream.read(1024).replace(b"\0", b"")
    return bool(re.match(rb"[^\[{]*\[", start)) and b'"image_id"' not in start


def read(path: Path) -> Result:
    """Read the JSON export of a project of videos or images. A task's latest annotation counts.

    Tasks that nobody has annotated say nothing. Only a file with no annotation at all gives its predictions.
    """
    file, found = path / "tasks.json" if path.is_dir() else path, Annotations()
    with reading(file, "Label Studio's JSON"):
        tasks = json.loads(read_text(file))
        if not all("data" in task for task in tasks):
            raise FormatError(
                f"{file} is not a list of tasks. Export from Label Studio as JSON, not JSON-MIN."
            )
        kind = "annotations" if any("annotations" in task for task in tasks) else "predictions"
        for task in tasks:
            if done := [it for it in task.get(kind, ()) if not it.get("was_cancelled")]:
                latest = max(reversed(done), key=lambda it: it.get("updated_at") or "")
                _gather(task["data"], latest["result"], found)
    return found.result()


def _gather(data: dict[str, Any], regions: list[dict[str, Any]], found: Annotations) -> None:
    address = (
        data.get("video")
        or data.get("image")
        or next(it for it in [*data.values(), ""] if isinstance(it, str))
    )
    name = unquote(address.rpartition("?d=")[2].partition("?")[0])
    video, first = origin(name)
    video = data.get("name", video) if identify(name) else video
    tracks = [it for it in regions if it["type"] == "videorectangle"]
    sized = next((it for it in regions if "original_width" in it), {})
    size = (
        stated_size(sized.get("original_width"), sized.get("original_height"))
        or stated_size(data.get("width"), data.get("height"))
        or FRACTIONS
    )
    counts = [
        it["value"].get("framesCount") or max(key["frame"] for key in it["value"]["sequence"])
        for it in tracks
    ]
    length = frame_number(data.get("frames") or max(counts, default=1))
    found.see(video, range(first, first + length), size)
    # A region's class is in its own value, or in that of another result with the same id.
    labels = {
        it.get("id"): names[0]
        for it in regions
        for key, names in it.get("value", {}).items()
        if key.endswith("labels") and names
    }
    for region in regions:
        id, kind = region.get("id"), region["type"].removesuffix("labels")
        label = (region.get("value", {}).get(region["type"]) or [labels.get(id, "")])[0]
        if kind == "videorectangle":
            for frame, box in _follow(region["value"]["sequence"], length, size):
                found.add(video, first + frame, box, label, re.sub(r"^track(?=\d+$)", "", id or ""))
        elif kind in ("rectangle", "polygon"):
            found.add(video, first, _extent(region["value"], size), label)
        elif kind in ("brush", "ellipse", "keypoint"):
            found.ignore(video, first)


def _follow(sequence: list[dict[str, Any]], length: int, size: Size) -> Iterator[tuple[int, list[float]]]:
    """Yield a track's box on each frame where it shows: on a keyframe, and after one that is enabled."""
    shapes = {frame_number(it["frame"], first=1) - 1: it for it in sequence}
    keys = sorted(shapes)
    for key, following in zip(keys, [*keys[1:], length], strict=False):
        start, end = _extent(shapes[key], size), _extent(shapes.get(following, shapes[key]), size)
        for frame in range(key, min(following if shapes[key].get("enabled", True) else key + 1, length)):
            yield (
                frame,
                [a + (b - a) * (frame - key) / (following - key) for a, b in zip(start, end, strict=True)],
            )


def _extent(shape: dict[str, Any], size: Size) -> list[float]:
    """Return the upright box around a polygon, or a rectangle that turns about its top left corner."""

    def pixels(*pair: Any) -> complex:
        return complex(coordinate(pair[0]) * size[0], coordinate(pair[1]) * size[1]) / 100

    if "points" in shape:
        points = [pixels(*point) for point in shape["points"]]
    else:
        corner, sides = pixels(shape["x"], shape["y"]), pixels(shape["width"], shape["height"])
        turn = cmath.rect(1, math.radians(coordinate(shape.get("rotation") or 0)))
        points = [corner + turn * it for it in (0, sides.real, sides, sides.imag * 1j)]
    return hull([value for point in points for value in (point.real, point.imag)])
