"""Paint the demo's scenery and objects."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

SPRITE = 320
"""The side of an object's picture."""

Layer = NDArray
"""(H, W, 4) colour and opacity in 0..1, with the colour already multiplied by the opacity."""


def scenery(
    random: Generator,
    shape: tuple[int, int],
    top: NDArray,
    bottom: NDArray,
    ground: NDArray,
    *,
    under_water: bool,
) -> tuple[Layer, Layer]:
    """Return the far and the near layer: clouds or shafts of light, then ridges that fade with distance."""
    y, x = np.indices(shape) / shape[0]
    if under_water:
        glow = np.interp(x + 0.35 * y, np.linspace(0, 2.5, 40), random.random(40) ** 3) * (1 - y) ** 2 * 0.35
    else:
        glow = np.clip(_noise(random, shape, stretch=3) * 0.9, 0, 0.85) * (1 - y)
    ridges = []
    for nearness in (0.2, 0.42, 0.68, 1.0):
        crest = 0.52 + 0.33 * nearness + 0.1 * _noise(random, (2, shape[1]), roughness=0.45)[0]
        relief = _noise(random, shape, roughness=0.8, stretch=2)
        light = 1 + 0.18 * relief + 0.5 * (relief - np.roll(relief, 2, axis=0)) - 0.7 * (y - crest)
        colour = _mix(bottom, ground * light[..., None], nearness)
        ridges.append(_layer(colour, (y - crest) * shape[0]))
    backdrop = _layer(_mix(_mix(top, bottom, y * 1.3), 1.0, glow), np.ones(shape))
    return over(backdrop, *ridges[:2]), over(*ridges[2:])


def balloon(random: Generator, coat: NDArray, stripe: NDArray) -> Layer:
    y, x = np.indices((SPRITE, SPRITE)) / (SPRITE / 2) - 1
    dome = np.sqrt(np.maximum(0.66**2 - (y + 0.3) ** 2, 1e-6))
    radius = np.where(y < 0.1, dome, 0.525 - 0.78 * (y - 0.1)).clip(1e-3)
    gore = np.arcsin(np.clip(x / radius, -1, 1)) * random.uniform(2.8, 3.8)
    cloth = _mix(coat, stripe, 12 * np.sin(np.pi * gore) + 0.5)
    cloth = _mix(cloth, 0.45 * coat, y > 0.5) * (0.84 + 0.16 * np.abs(np.sin(np.pi * gore)) ** 0.5)[..., None]
    envelope = _layer(_shaded(cloth, x / radius, (y + 0.3) / 1.3), _inside(radius - abs(x) - 0.003, 0.6 - y))
    off_rope = abs(abs(abs(x) - 0.08 + 0.15 * (y - 0.6)) - 0.045)
    ropes = _layer(np.array([0.2, 0.15, 0.1]), _inside(0.009 - off_rope, y - 0.58, 0.78 - y))
    wicker = np.array([0.55, 0.35, 0.17]) * (1 + 0.25 * np.sin(150 * x) * np.sin(150 * y))[..., None]
    basket = _layer(_shaded(wicker, x / 0.14, 0 * y), _inside(0.23 - 0.15 * y - abs(x), y - 0.75, 0.93 - y))
    return over(ropes, basket, envelope)


def fish(random: Generator, coat: NDArray, stripe: NDArray) -> Layer:
    y, x = np.indices((SPRITE, SPRITE)) / (SPRITE / 2) - 1

    def fin(centre: tuple[float, float], size: tuple[float, float], root: tuple[float, float]) -> Layer:
        reach = np.hypot((x - centre[0]) / size[0], (y - centre[1]) / size[1])
        rays = 0.85 + 0.13 * np.sin(44 * np.arctan2(y - root[1], x - root[0]))
        return _layer(_mix(coat * rays[..., None], 0.1, 9 * (reach - 0.85)), _inside((1 - reach) * min(size)))

    def spot(colour: ArrayLike, centre: tuple[float, float], size: float) -> Layer:
        return _layer(np.asarray(colour), _inside(size - np.hypot(x - centre[0], y - centre[1])))

    along = np.clip((x + 0.66) / 1.58, 0, 1)
    radius = (0.08 + random.uniform(0.32, 0.38) * np.sin(np.pi * along**1.2) ** 1.2) * (1 - along**16) ** 0.5
    bands = np.sin(random.uniform(11, 13) * (x - 0.5 * y**2) + 3)
    skin = _mix(_mix(coat, 0.08, 14 * (bands - 0.4)), stripe, 14 * (bands - 0.62))
    skin = skin * (1 + 0.07 * np.sin(75 * (x + y)) * np.sin(75 * (x - y)))[..., None]
    skin = _mix(skin, 0.3 * coat, _inside(0.012 - abs(y - 0.06 + 0.3 * (x - 0.85)), x - 0.76))
    body = _layer(
        _shaded(skin, along - 0.5, y / radius.clip(1e-3)), _inside(radius - abs(y) - 0.004, x + 0.68)
    )
    tail, back = fin((-0.74, 0), (0.2, 0.3), (-0.45, 0)), fin((0.02, -0.33), (0.45, 0.25), (0.3, 0.3))
    belly = fin((-0.2, 0.3), (0.2, 0.18), (0.1, 0)), fin((0.25, 0.42), (0.11, 0.15), (0.35, 0.1))
    eye = spot([1, 0.9, 0.6], (0.68, -0.08), 0.07), spot(0.03, (0.685, -0.08), 0.048)
    flipper, glint = fin((0.22, 0.12), (0.15, 0.1), (0.45, 0.08)), spot(1.0, (0.67, -0.1), 0.014)
    return over(tail, back, *belly, body, flipper, *eye, glint)


def _shaded(colour: NDArray, across: NDArray, down: NDArray) -> NDArray:
    """Light a round surface from the upper left, given two components of its normal."""
    facing = np.sqrt(np.maximum(1 - across**2 - down**2, 0))
    light = np.clip(0.75 * facing - 0.4 * across - 0.5 * down, 0, 1)
    return _mix(colour * (0.5 + 0.58 * light)[..., None], 1.0, 0.3 * light**20)


def _noise(random: Generator, shape: tuple[int, int], roughness: float = 0.55, stretch: int = 1) -> NDArray:
    """Return a smooth random map of about -1..1, with detail at six scales."""
    grids = (random.normal(0, 0.5, (size * stretch, 2 * size)) for size in (3, 6, 12, 24, 48, 96))
    scaled = [cv2.resize(grid, shape[::-1], interpolation=cv2.INTER_CUBIC) for grid in grids]
    return np.tensordot(roughness ** np.arange(6), scaled, axes=1)


def _inside(*margins: NDArray) -> NDArray:
    """Return a sprite's opacity where all margins are positive, with an edge one pixel soft."""
    return np.clip(np.minimum.reduce(margins) * SPRITE / 2 + 0.5, 0, 1)


def _mix(first: ArrayLike, second: ArrayLike, share: ArrayLike) -> NDArray:
    weight = np.clip(np.asarray(share, float), 0, 1)[..., None]
    return np.asarray(first) * (1 - weight) + np.asarray(second) * weight


def _layer(colour: NDArray, opacity: NDArray) -> Layer:
    opacity = opacity.clip(0, 1)[..., None]
    return np.dstack([colour.clip(0, 1) * opacity * np.ones(3), opacity]).astype(np.float32)


def over(picture: Layer, *layers: Layer) -> Layer:
    """Stack layers, the last on top."""
    for layer in layers:
        picture = picture * (1 - layer[..., 3:]) + layer
    return picture
