"""Pascal VOC: one XML file for each image, with corners as 1-based, inclusive pixel indices."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, parse

from cotube.formats.exchange import Picture, add_fields, parts_of, write_json, write_text, write_xml
from cotube.formats.file_names import identify, origin
from cotube.formats.gathering import Annotations, coordinate, reading, stated_size, xml_files
from cotube.types import Result


def image_path(picture: Picture) -> str:
    """Return where an image belongs in the data set."""
    return f"JPEGImages/{picture.name}.jpg"


def write(root: Path, pictures: Sequence[Picture], classes: Sequence[str]) -> None:
    """Write the annotations and the list of each part's images."""
    for picture in pictures:
        write_xml(root / "Annotations" / f"{picture.name}.xml", _annotation(picture))
    for part in parts_of(pictures):
        names = "".join(f"{picture.name}\n" for picture in pictures if picture.part == part)
        write_text(root / "ImageSets" / "Main" / f"{part}.txt", names)
    # Without it, Datumaro and CVAT expect the challenge's 20 classes. Their labelmap.txt cannot hold a colon.
    write_json(root / "dataset_meta.json", {"labels": list(classes)})


def _annotation(picture: Picture) -> Element:
    width, height = picture.size
    root = Element("annotation")
    SubElement(root, "folder").text = "JPEGImages"
    SubElement(root, "filename").text = f"{picture.name}.jpg"
    add_fields(root, "size", width=width, height=height, depth=3)
    SubElement(root, "segmented").text = "0"
    for label, (x1, y1, x2, y2) in zip(
        picture.labels, picture.boxes.round().astype(int).tolist(), strict=True
    ):
        truncated = int(x1 == 0 or y1 == 0 or x2 == width or y2 == height)
        thing = add_fields(root, "object", name=label, pose="Unspecified", truncated=truncated, difficult=0)
        add_fields(thing, "bndbox", xmin=min(x1 + 1, x2), ymin=min(y1 + 1, y2), xmax=x2, ymax=y2)
    return root


def recognises(path: Path) -> bool:
    """Tell whether `path` is the XML file of one image, or a folder that has such files."""
    return bool(xml_files(path, "annotation"))


def read(path: Path) -> Result:
    """Read one image's file, or all those of a data set. An image with no object is an empty frame."""
    found = Annotations()
    for file in xml_files(path, "annotation"):
        with reading(file, "Pascal VOC"):
            root = parse(file).getroot()
            video, frame = identify(file.name) or origin((root.findtext("filename") or file.stem).strip())
            found.see(video, [frame], stated_size(root.findtext("size/width"), root.findtext("size/height")))
            for thing in root.findall("object"):
                x1, y1, x2, y2 = (
                    coordinate(thing.findtext(f"bndbox/{side}")) for side in ("xmin", "ymin", "xmax", "ymax")
                )
                label = (thing.findtext("name") or "").strip()
                track = thing.findtext("attributes/attribute[name='track_id']/value")
                found.add(video, frame, (max(x1 - 1, 0), max(y1 - 1, 0), x2, y2), label, track)
    return found.result()
