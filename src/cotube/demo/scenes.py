"""The demo's two kinds of scene: a balloon that the camera pans with, and small fish before a fixed one."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from cotube.boxes import mask_box
from cotube.demo.painting import SPRITE, balloon, fish, over, scenery
from cotube.types import Image

WIDTH, HEIGHT = 640, 360
FRAMES = {"balloon": 25, "fish": 40}
PAN = 4
"""Pixels that the nearest scenery moves in a frame."""
SHOAL, FISH_SIDE = 6, 72
"""How many fish there are, and the side of each one's picture."""

SCENES = {
    # The colours of the sky or water above and below, of the ground, and the object's two.
    "balloon/meadow.mp4": ("3f7fd6", "d5e9f7", "4d7f32", "e0301e", "ffd02a"),
    "balloon/desert.mp4": ("5a6cae", "ffd2a0", "a05a32", "12a5a0", "fff6e6"),
    "fish/shallows.mp4": ("4cc9dc", "127aa0", "b9aa78", "ff6f14", "ffffff"),
    "fish/tank.mp4": ("2b8fd8", "0b3575", "6a5a80", "ffa51e", "fff2dc"),
}

Frames = Iterator[tuple[Image, NDArray]]
"""Each with its (K, 4) true boxes. A row is the same individual throughout."""


def scene(name: str) -> Frames:
    """Yield the frames of one of the `SCENES`."""
    index, label = list(SCENES).index(name), name.partition("/")[0]
    colours = [np.array(list(bytes.fromhex(code))) / 255 for code in SCENES[name]]
    draw = _shoal if label == "fish" else _flight
    for picture, boxes in draw(np.random.default_rng(index), colours, FRAMES[label], index):
        yield np.ascontiguousarray(cv2.convertScaleAbs(picture, alpha=255)[..., :3], np.uint8), boxes


def _flight(random: Generator, colours: list[NDArray], frames: int, index: int) -> Frames:
    far, near = scenery(random, (HEIGHT, WIDTH + PAN * frames), *colours[:3], under_water=False)
    sprite = balloon(random, *colours[3:])
    heading, scale = (-1) ** index, random.uniform(0.6, 0.78)
    for number, time in enumerate(np.linspace(0, 1, frames)):
        pan = number if heading > 0 else frames - number
        sway = 3 * np.sin(5 * time + index)
        pose = cv2.getRotationMatrix2D((SPRITE / 2, SPRITE / 2), sway, scale * (0.92 + 0.16 * time))
        pose[:, 2] += np.array([WIDTH - SPRITE, HEIGHT - SPRITE]) / 2 + [200 * (time - 0.5), 15 - 45 * time]
        placed = cv2.warpAffine(sprite, pose, (WIDTH, HEIGHT))[:, ::heading]
        picture = over(far[:, pan * PAN // 2 :][:, :WIDTH], near[:, pan * PAN :][:, :WIDTH], placed)
        yield picture, mask_box(placed[..., 3] > 0.5)[None] * (2 * [WIDTH, HEIGHT])


def _shoal(random: Generator, colours: list[NDArray], frames: int, index: int) -> Frames:
    """The fish swim in pairs from opposite sides, and each pair crosses, one partly behind the other."""
    water = over(*scenery(random, (HEIGHT, WIDTH), *colours[:3], under_water=True))
    sprite = cv2.resize(fish(random, *colours[3:]), (FISH_SIDE, FISH_SIDE), interpolation=cv2.INTER_AREA)
    headings = (-1) ** np.arange(SHOAL)
    places = np.column_stack(
        [random.permutation(np.linspace(200, 370, SHOAL // 2)), np.linspace(50, 230, SHOAL // 2)]
    )
    meetings = places.repeat(2, axis=0) + np.outer(headings, [0, 11])
    when = random.uniform(0.35, 0.65, SHOAL // 2).repeat(2)
    travel = np.column_stack([headings * random.uniform(200, 280, SHOAL), random.uniform(-50, 50, SHOAL)])
    scales = random.uniform(0.8, 1, SHOAL)
    for time in np.linspace(0, 1, frames):
        picture, boxes = water.copy(), []
        corners = (meetings + travel * (time - when)[:, None]).round().astype(int).tolist()
        for one, (x, y) in enumerate(corners):
            pose = cv2.getRotationMatrix2D(
                (FISH_SIDE / 2,) * 2, 8 * np.sin(9 * time + one + index), scales[one]
            )
            placed = cv2.warpAffine(sprite, pose, (FISH_SIDE, FISH_SIDE))[:, :: headings[one]]
            behind = picture[y : y + FISH_SIDE, x : x + FISH_SIDE]
            behind[:] = over(behind, placed)
            boxes.append(mask_box(placed[..., 3] > 0.5) * FISH_SIDE + [x, y, x, y])
        yield picture, np.array(boxes)
