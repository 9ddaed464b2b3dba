"""CVAT 1.1: corners in pixels, frames from 0, and tracks that move linearly between keyframes."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from cotube.errors import FormatError
from cotube.formats.exchange import Clip, add_fields, write_json, write_xml
from cotube.formats.file_names import full_name, identify
from cotube.formats.gathering import (
    Annotations,
    coordinate,
    frame_number,
    hull,
    reading,
    stated_size,
    xml_files,
)
from cotube.types import Result

_CORNERS = ("xtl", "ytl", "xbr", "ybr")
_REGIONS = ("box", "ellipse", "mask", "polygon")


def video_path(clip: Clip) -> str:
    """Return where the copy of a video belongs."""
    return f"videos/{clip.name}.mp4"


def write(root: Path, clips: Sequence[Clip], classes: Sequence[str]) -> None:
    """Write a "CVAT for video" file for each clip, and the labels as CVAT's raw label editor takes them."""
    write_json(
        root / "labels.json", [{"name": name, "type": "rectangle", "attributes": []} for name in classes]
    )
    for clip in clips:
        write_xml(root / "annotations" / f"{clip.name}.xml", _document(clip, classes))


def _document(clip: Clip, classes: Sequence[str]) -> Element:
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    task = add_fields(
        SubElement(root, "meta"),
        "task",
        name=full_name(clip.video, clip.stretch),
        size=clip.frame_count,
        mode="interpolation",
        start_frame=0,
        stop_frame=clip.frame_count - 1,
        source=f"{clip.name}.mp4",
    )
    labels = SubElement(task, "labels")
    for name in classes:
        add_fields(labels, "label", name=name, type="rectangle", attributes="")
    add_fields(task, "original_size", width=clip.size[0], height=clip.size[1])
    for number, track in enumerate(clip.tracks):
        element = SubElement(root, "track", id=str(number), label=track.label, source="auto")
        for frame, box, last in zip(track.frames.tolist(), track.boxes.tolist(), track.last, strict=True):
            shape = {corner: f"{value:.2f}" for corner, value in zip(_CORNERS, box, strict=True)}
            shape |= {"keyframe": "1", "occluded": "0", "z_order": "0"}
            SubElement(element, "box", {"frame": str(frame), "outside": "0", **shape})
            if last and frame + 1 < clip.frame_count:
                SubElement(element, "box", {"frame": str(frame + 1), "outside": "1", **shape})
    return root


def recognises(path: Path) -> bool:
    """Tell whether `path` is an XML file, or a folder that has CVAT annotations."""
    return bool(xml_files(path, "annotations")) if path.is_dir() else path.suffix.lower() == ".xml"


def read(path: Path) -> Result:
    """Read the export of a job, task or project, for video or for images. A frame with no shape is empty.

    A rotated box, an ellipse, a mask or a polygon is read as the upright box around it.
    """
    files = xml_files(path, "annotations") if path.is_dir() else [path]
    if not files:
        raise FormatError(f"{path} has no CVAT annotations. Pass the .xml file itself.")
    found = Annotations()
    for file in files:
        with reading(file, "CVAT"):
            _gather(ElementTree.parse(file).getroot(), file.absolute(), found)
    return found.result()


def _gather(root: Element, file: Path, found: Annotations) -> None:
    if root.tag != "annotations":
        raise ValueError(f"it starts with <{root.tag}>, not <annotations>")
    tasks = root.findall("meta//task") or root.findall("meta/job") or [Element("task")]
    found.classes.update(name.text or "" for name in root.findall("meta//labels/label/name"))
    ids = [task.findtext("id") for task in tasks]
    members: dict[str | None, list[Element]] = {id: [] for id in ids}
    for element in [*root.findall("track"), *root.findall("image")]:
        id = element.get("task_id") if len(tasks) > 1 else ids[0]
        if id not in members:
            raise ValueError(f"a <{element.tag}> belongs to no task of the project")
        members[id].append(element)

    offsets: dict[str | None, int] = {}  # a project's frame numbers run on through the tasks of each subset
    for task, id in zip(tasks, ids, strict=True):
        (video, first), frames = _video(task, root, file), _frames(task, members[id])
        offset = offsets.get(task.findtext("subset"), 0)
        offsets[task.findtext("subset")] = offset + frames.start + frames.step * len(frames)
        is_video = task.findtext("mode") == "interpolation"
        if is_video and not any(element.tag == "image" for element in members[id]):
            size = task.find("original_size") if len(tasks) > 1 else root.find("meta//original_size")
            stated = None if size is None else stated_size(size.findtext("width"), size.findtext("height"))
            found.see(video, range(first + frames.start, first + frames.stop, frames.step), stated)
        for element in members[id]:
            if element.tag == "track":
                for frame, box in _follow(element, frames, offset):
                    found.add(video, first + frame, box, element.get("label", ""), element.get("id", ""))
                continue
            name = element.attrib["name"]
            own = (name, 0)
            if is_video:
                own = video, first + frame_number(element.attrib["id"], offset) - offset
            source, frame = identify(name) or own
            found.see(source, [frame], stated_size(element.get("width"), element.get("height")))
            for shape in element:
                if shape.tag in _REGIONS:
                    found.add(source, frame, _extent(shape), shape.get("label", ""))


def _video(task: Element, root: Element, file: Path) -> tuple[str, int]:
    """Return a task's video and first frame, preferring a name that cotube gave. A job holds no name."""
    source = task.findtext("source") or root.findtext("meta/source")
    names = [task.findtext("name"), source, file.name, file.parent.name]
    for name in filter(None, names):
        if exported := identify(name):
            return exported
    return source or names[0] or (file.parent.name if file.stem == "annotations" else file.stem), 0


def _frames(task: Element, members: list[Element]) -> range:
    """Return the frames that a task covers. Where it does not say, it ends with its last shape."""
    start = frame_number(task.findtext("start_frame") or 0)
    step = frame_number((task.findtext("frame_filter") or "1").removeprefix("step="), first=1)
    if stop := task.findtext("stop_frame"):
        return range(start, frame_number(stop) + 1, step)
    if size := task.findtext("size"):
        return range(start, frame_number(start + frame_number(size) * step), step)
    stated = [frame_number(shape.get("frame", 0)) for element in members for shape in element]
    return range(start, max(stated, default=-1) + 1, step)


def _follow(track: Element, frames: range, offset: int) -> Iterator[tuple[int, list[float]]]:
    """Yield a track's box on each frame where it shows. The last keyframe holds to the end of the task."""
    shapes = {frame_number(it.attrib["frame"]) - offset: it for it in track if it.tag in _REGIONS}
    keys = sorted(shapes)
    for key, following in zip(keys, [*keys[1:], frames.stop], strict=False):
        if shapes[key].get("outside", "0") not in ("0", "1"):
            raise ValueError(f"outside is {shapes[key].get('outside')!r} on frame {key}, not 0 or 1")
        if shapes[key].get("outside") == "1":
            continue
        if not frames.start <= key < frames.stop:
            raise ValueError(
                f"frame {key} is not among the task's frames, {frames.start} to {frames.stop - 1}"
            )
        first, last = _extent(shapes[key]), _extent(shapes.get(following, shapes[key]))
        for frame in range(key, min(following, frames.stop), frames.step):
            share = (frame - key) / (following - key)
            yield frame, [a + (b - a) * share for a, b in zip(first, last, strict=True)]


def _extent(shape: Element) -> list[float]:
    def numbers(*names: str) -> list[float]:
        return [coordinate(shape.attrib[name]) for name in names]

    if shape.tag == "polygon":
        return hull([*map(coordinate, re.split("[,;]", shape.attrib["points"]))])
    if shape.tag == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        return [left, top, left + width, top + height]
    angle = math.radians(coordinate(shape.get("rotation", 0)))
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    if shape.tag == "ellipse":
        x, y, a, b = numbers("cx", "cy", "rx", "ry")
        across, down = math.hypot(a * cos, b * sin), math.hypot(a * sin, b * cos)
    else:
        x1, y1, x2, y2 = numbers(*_CORNERS)
        x, y, a, b = (x1 + x2) / 2, (y1 + y2) / 2, (x2 - x1) / 2, (y2 - y1) / 2
        across, down = a * cos + b * sin, a * sin + b * cos
    return [x - across, y - down, x + across, y + down]
