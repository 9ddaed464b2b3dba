"""Tell which pages of a TIFF file are frames."""

import re
from contextlib import suppress
from itertools import count
from math import prod
from typing import NamedTuple

import numpy as np
from PIL.TiffImagePlugin import IMAGEDESCRIPTION, TiffImageFile

SUBFILE_TYPE = 254
REDUCED_OR_MASK = 0b101
PAGE_FAULTS = (OSError, ValueError, SyntaxError, TypeError, KeyError)
"""What Pillow raises for a page whose directory is cut off or damaged."""


class Pages(NamedTuple):
    numbers: tuple[int, ...]
    complete: bool
    """Whether the chain of pages is unbroken, and as long as the file says."""
    promised: int
    """The frames that its description states, or 0."""


def frame_pages(image: TiffImageFile) -> Pages:
    """Leave out thumbnails, pyramid levels, masks, and all but one channel and depth of each moment."""
    axes = _axes(str(image.tag_v2.get(IMAGEDESCRIPTION, "")))
    areas, complete = {}, False
    with suppress(*PAGE_FAULTS):
        for number in count():
            try:
                image.seek(number)
            except EOFError:
                complete = True
                break
            if not image.tag_v2.get(SUBFILE_TYPE, 0) & REDUCED_OR_MASK:
                areas[number] = image.width * image.height
    largest = max(areas.values(), default=0)
    numbers = [number for number, area in areas.items() if area > largest / 2] or [0]
    if not axes:
        return Pages(tuple(numbers), complete, 0)
    if len(numbers) * axes["C"] == prod(axes.values()) and len(image.getbands()) == axes["C"]:
        axes["C"] = 1  # OME counts the red, green and blue of one page.
    moving = "T" if axes["T"] > 1 else "Z"
    places = np.unravel_index(
        np.arange(min(len(numbers), prod(axes.values()))), tuple(axes.values()), order="F"
    )
    fixed = {"C": 0, "T": 0, "Z": axes["Z"] // 2}
    kept = np.all(
        [at == fixed[axis] for axis, at in zip(axes, places, strict=True) if axis != moving], axis=0
    )
    chosen = tuple(numbers[index] for index in np.flatnonzero(kept)) or (numbers[0],)
    return Pages(chosen, complete and len(chosen) == axes[moving], axes[moving])


def _axes(description: str) -> dict[str, int]:
    """The numbers of channels, depths and moments that ImageJ or OME states, the fastest changing first."""
    if description.startswith("ImageJ="):
        stated = dict(
            re.findall(r"^(images|channels|slices|frames)=([1-9]\d{0,6})$", description, re.MULTILINE)
        )
        channels, slices = int(stated.get("channels", 1)), int(stated.get("slices", 1))
        moments = int(stated.get("frames", int(stated.get("images", 0)) // (channels * slices)))
        return {"C": channels, "Z": slices, "T": moments} if moments else {}
    # Several files, or several series in one, share a description that says little of this file's pages.
    pixels = re.findall(r"<(?:\w+:)?Pixels\s[^>]*>", description)
    if len(pixels) != 1 or len(set(re.findall(r'FileName="([^"]*)"', description))) > 1:
        return {}
    order = re.search(r'DimensionOrder="XY([CZT]{3})"', pixels[0])
    sizes = dict(re.findall(r'\bSize([CZT])="([1-9]\d{0,5})"', pixels[0]))
    return {axis: int(sizes.get(axis, 1)) for axis in order[1]} if order and len(set(order[1])) == 3 else {}
