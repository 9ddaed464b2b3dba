"""COCO object detection: `x, y, width, height` in pixels, and one JSON file for each part."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2

from cotube.errors import FormatError
from cotube.formats.exchange import Picture, parts_of, write_json
from cotube.formats.file_names import identify, origin
from cotube.formats.gathering import Annotations, coordinate, frame_number, reading, stated_size
from cotube.formats.text import read_text
from cotube.types import Result


def image_path(picture: Picture) -> str:
    """Return where an image belongs in the data set."""
    return f"images/{picture.part}/{picture.name}.jpg"


def write(root: Path, pictures: Sequence[Picture], classes: Sequence[str]) -> None:
    """Write the annotation files. Ids are unique across the parts, and start at 1 as pycocotools needs."""
    categories = [{"id": n, "name": name, "supercategory": ""} for n, name in enumerate(classes, 1)]
    images: dict[str, list[dict[str, Any]]] = {part: [] for part in parts_of(pictures)}
    annotations: dict[str, list[dict[str, Any]]] = {part: [] for part in images}
    for image_id, picture in enumerate(pictures, 1):
        images[picture.part].append(
            {
                "id": image_id,
                "file_name": f"{picture.name}.jpg",
                "width": picture.size[0],
                "height": picture.size[1],
                "source_video": picture.video,
                "source_frame": picture.frame,
            }
        )
        outlines = picture.outlines or ((),) * len(picture.boxes)
        for label, (x1, y1, x2, y2), outline in zip(
            picture.labels, picture.boxes.tolist(), outlines, strict=True
        ):
            area = sum(map(cv2.contourArea, outline)) if outline else (x2 - x1) * (y2 - y1)
            annotations[picture.part].append(
                {
                    "id": sum(map(len, annotations.values())) + 1,
                    "image_id": image_id,
                    "category_id": classes.index(label) + 1,
                    "bbox": [round(value, 2) for value in (x1, y1, x2 - x1, y2 - y1)],
                    "area": round(area, 2),
                    "iscrowd": 0,
                    "segmentation": [piece.astype(float).round(2).ravel().tolist() for piece in outline],
                }
            )
    for part in images:
        (root / "images" / part).mkdir(parents=True, exist_ok=True)
        content = {
            "info": {"description": "Exported by cotube"},
            "licenses": [],
            "categories": categories,
            "images": images[part],
            "annotations": annotations[part],
        }
        write_json(root / "annotations" / f"instances_{part}.json", content)


def recognises(path: Path) -> bool:
    """Tell whether `path` is a JSON file, or a folder that has COCO annotations."""
    return bool(_files(path)) if path.is_dir() else path.suffix.lower() == ".json" and path.name != "run.json"


def read(path: Path) -> Result:
    """Read a COCO file, or all those of a data set. An image with no annotation is an empty frame.

    An image that cotube did not export is frame 0 of a video that has the image's name, as with `--stills`.
    """
    files = _files(path) if path.is_dir() else [path]
    if not files:
        raise FormatError(f"{path} has no COCO annotations. Pass the .json file itself.")
    found = Annotations()
    for file in files:
        with reading(file, "COCO"):
            _gather(json.loads(read_text(file)), found)
    return found.result()


def _files(folder: Path) -> list[Path]:
    # Beside its instances, a data set may have captions or keypoints for the same images.
    for pattern in ("annotations/instances*.json", "instances*.json", "*.json", "*/*.json"):
        if files := [file for file in sorted(folder.glob(pattern)) if _has_annotations(file)]:
            return files
    return []


def _has_annotations(file: Path) -> bool:
    if file.name.startswith(".") or file.name == "run.json" or not file.is_file():
        return False
    if file.name.startswith("instances"):
        return True
    content = file.read_bytes()
    return b'"images"' in content and b'"annotations"' in content


def _gather(content: Any, found: Annotations) -> None:
    if not isinstance(content, dict):
        raise ValueError("it is not an object with 'images' and 'annotations'")
    labels = {category["id"]: str(category["name"] or "") for category in content.get("categories", ())}
    found.classes.update(labels.values())
    frames = {}
    for image in content["images"]:
        if image["id"] in frames:
            raise ValueError(f"two images have the id {image['id']!r}")
        video, frame = frames[image["id"]] = _origin(image)
        found.see(video, [frame], stated_size(image.get("width"), image.get("height")))
    for annotation in content["annotations"]:
        if annotation["image_id"] not in frames:
            raise ValueError(f"an annotation is of image {annotation['image_id']!r}, which is not listed")
        video, frame = frames[annotation["image_id"]]
        if annotation.get("iscrowd") in (1, "1"):
            found.ignore(video, frame)
            continue
        if not isinstance(annotation["bbox"], list) or len(annotation["bbox"]) != 4:
            raise ValueError(f"the bbox {annotation['bbox']!r} is not a list of x, y, width and height")
        x, y, width, height = map(coordinate, annotation["bbox"])
        track = annotation.get("track_id", (annotation.get("attributes") or {}).get("track_id", ""))
        label = labels.get(annotation.get("category_id"), "")
        found.add(video, frame, (x, y, x + width, y + height), label, track)


def _origin(image: dict[str, Any]) -> tuple[str, int]:
    if "source_video" in image and "source_frame" in image:
        return str(image["source_video"]), frame_number(image["source_frame"])
    # Roboflow renames each file, and keeps the first name apart.
    first = str(extra.get("name")) if isinstance(extra := image.get("extra"), dict) else ""
    return identify(first) or origin(str(image["file_name"]))
