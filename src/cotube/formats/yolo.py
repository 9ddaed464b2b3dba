"""YOLO: a text file for each image. A line has a class, and a centre and size or a polygon, in 0..1."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import PIL.ExifTags
import PIL.Image
import yaml

from cotube.formats.exchange import Picture, parts_of, write_text
from cotube.formats.file_names import origin
from cotube.formats.gathering import FRACTIONS, Annotations, coordinate, hull, reading
from cotube.formats.polygons import joined
from cotube.formats.text import read_text
from cotube.types import Result, Size

_LISTS = ("classes.txt", "obj.names")
_NOT_LABELS = {*_LISTS, "train.txt", "val.txt", "valid.txt", "test.txt"}
_TURNED = (5, 6, 7, 8)
"""The EXIF orientations that swap width and height."""


def image_path(picture: Picture) -> str:
    """Return where an image belongs in the data set."""
    return f"images/{picture.part}/{picture.name}.jpg"


def write(root: Path, pictures: Sequence[Picture], classes: Sequence[str]) -> None:
    """Write a label file for each image, and `data.yaml`, with paths relative to it."""
    folders = {part: f"images/{part}" for part in parts_of(pictures)}
    for part in folders:
        (root / "images" / part).mkdir(parents=True, exist_ok=True)
        (root / "labels" / part).mkdir(parents=True, exist_ok=True)
    for picture in pictures:
        starts, ends = np.hsplit(picture.boxes, 2)
        shapes = [*map(joined, picture.outlines)] or list(np.stack([(starts + ends) / 2, ends - starts], 1))
        lines = [
            " ".join([str(classes.index(label)), *(f"{it:.6f}" for it in (shape / picture.size).flat)]) + "\n"
            for label, shape in zip(picture.labels, shapes, strict=True)
        ]
        write_text(root / "labels" / picture.part / f"{picture.name}.txt", "".join(lines))
    folders["val"] = folders[validation_part(pictures)]
    # Always quoted: parsers differ on which bare words, such as no, 001 and 1e3, are text.
    names = yaml.safe_dump(list(classes), default_style='"')
    paths = yaml.safe_dump(folders, sort_keys=False)
    write_text(root / "data.yaml", f"{paths}nc: {len(classes)}\nnames:\n{names}")


def validation_part(pictures: Sequence[Picture]) -> str:
    """Return the part that `data.yaml` validates on. Trainers refuse an empty one."""
    filled = {picture.part for picture in pictures}
    return next((part for part in ("val", "test") if part in filled), "train")


def recognises(path: Path) -> bool:
    """Tell whether `path` is a `data.yaml`, or a folder of YOLO labels or of a data set."""
    if not path.is_dir():
        return path.suffix.lower() in (".yaml", ".yml")
    marked = path.name == "labels" or any((path / it).exists() for it in ("data.yaml", "labels", *_LISTS))
    return marked and bool(_files(path))


def read(path: Path) -> Result:
    """Read a data set's labels. An empty file is an empty frame, and a polygon gives the box around it."""
    root = (path if path.is_dir() else path.parent).absolute()
    top = root.parent if root.name == "labels" else root
    classes, posed = _description(top / "data.yaml" if path.is_dir() else path, [root, top])
    images = {
        _place(file, top): file
        for file in top.rglob("*")
        if file.suffix.lower() in PIL.Image.registered_extensions()
    }
    found = Annotations()
    found.classes.update(classes.values())
    for file in _files(root):
        with reading(file, "YOLO labels"):
            image = images.get(_place(file, top))
            video, frame = origin(image.name if image else f"{file.stem}.jpg")
            size = _size(image) if image else FRACTIONS
            found.see(video, [frame], size)
            for kind, *cells in filter(None, map(str.split, read_text(file).splitlines())):
                number = int(coordinate(kind))
                if classes and number not in classes:
                    raise ValueError(f"the data set names no class {kind}")
                box, track = _shape(cells[:4] if posed else cells)
                found.add(video, frame, np.multiply(box, size * 2).tolist(), classes.get(number, kind), track)
    return found.result()


def _files(root: Path) -> list[Path]:
    files = [
        file
        for file in sorted(root.rglob("*.txt"))
        if file.name not in _NOT_LABELS and not file.name.startswith((".", "README")) and file.is_file()
    ]
    return [file for file in files if "labels" in file.relative_to(root).parts] or files


def _place(file: Path, root: Path) -> tuple[str, ...]:
    """Return what the paths of an image and of its labels share."""
    return *(it for it in file.relative_to(root).parts[:-1] if it not in ("images", "labels")), file.stem


def _description(file: Path, folders: Sequence[Path]) -> tuple[dict[int, str], bool]:
    """Return the classes by number, and whether keypoints follow each box."""
    if file.is_file():
        with reading(file, "a YOLO data set's description"):
            try:
                content = yaml.load(read_text(file), yaml.BaseLoader)  # all scalars stay text
            except yaml.YAMLError as error:
                raise ValueError(" ".join(str(error).split())) from None
            names = content.get("names") if isinstance(content, dict) else None
            if not isinstance(names, dict | list):
                raise ValueError("it has no list of names")
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            return {int(number): str(name) for number, name in pairs}, "kpt_shape" in content
    lists = [folder / name for folder in folders for name in _LISTS if (folder / name).is_file()]
    return dict(enumerate(map(str.strip, read_text(lists[0]).strip().splitlines() if lists else ()))), False


def _size(image: Path) -> Size:
    try:
        with PIL.Image.open(image) as opened:
            turned = opened.getexif().get(PIL.ExifTags.Base.Orientation) in _TURNED
            return (opened.height, opened.width) if turned else opened.size
    except OSError:
        return FRACTIONS


def _shape(cells: list[str]) -> tuple[list[float], str]:
    """Return a line's box in fractions, and its track. A box may be followed by a score, a track or both."""
    tracked = len(cells) in (5, 6) and cells[-1].isdigit() and (len(cells) == 5 or cells[-1] != "0")
    numbers = [*map(coordinate, cells[:4] if tracked or len(cells) == 5 else cells)]
    if len(numbers) < 4 or len(numbers) % 2 or not all(-0.5 <= it <= 1.5 for it in numbers):
        raise ValueError(f"{' '.join(cells)[:80]!r} is not a box or a polygon in fractions of the image")
    if len(numbers) > 4:
        return hull(numbers), ""
    x, y, width, height = numbers
    return [x - width / 2, y - height / 2, x + width / 2, y + height / 2], cells[-1] if tracked else ""
