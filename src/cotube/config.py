"""Every setting, with its type and what it trades. One section for each step, in the order of the steps."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from typing import Any, Literal, TypeVar, get_args

from cotube.errors import UsageError

Section = TypeVar("Section")


def _between(low: float, high: float, default: float) -> Any:
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True, kw_only=True)
class KeyframeConfig:
    features: Literal["dinov2-small", "dinov2-base", "classical"] = "dinov2-small"
    """What describes a keyframe. The base model is several times slower than the small one."""
    spacing: int = _between(1, 120, 16)
    """Frames between keyframes while the picture changes, at 24 a second. Fewer give more views to learn."""
    patches: int = _between(64, 4096, 448)
    """The size of a keyframe's grid. More find smaller objects."""


@dataclass(frozen=True, kw_only=True)
class HierarchyConfig:
    branching: int = _between(2, 1000, 15)
    """Frames in a cluster, on average. Fewer keep more representatives and cost more warps."""
    summit: int = _between(2, 1000, 1000)
    """No level is built on one with fewer frames than this."""
    variance_limit: float = _between(0, 1e9, 0.0)
    """No level is built on one whose descriptors vary more than this. 0 sets no limit."""
    neighbours: int = _between(0, 100, 10)
    """Other videos that each frame of the top level is joined to. 0 turns co-saliency off."""


@dataclass(frozen=True, kw_only=True)
class ChoiceConfig:
    commonness: float = _between(0, 100, 22.0)
    """How much a match in the other videos counts against size and salience. 0 takes the most striking."""
    presence: float = _between(0, 10, 0.28)
    """The evidence that a shot needs to have an object. Higher gives fewer false boxes, and more misses."""


@dataclass(frozen=True, kw_only=True)
class FusionConfig:
    mode: Literal["appearance", "average"] = "appearance"
    """Fuse the cues' appearance models, or average their maps as the paper's baselines do."""
    components: int = _between(1, 50, 5)
    """Gaussians for each cue and side. More fit more varied objects, and more noise."""
    signed: bool = True
    """Keep the sign in Eq. 3, so that a component which the other cues contradict gets no weight."""


@dataclass(frozen=True, kw_only=True)
class DetectorConfig:
    crops: int = _between(8, 2000, 144)
    """Crops that a label of a few videos is learnt from. More take longer, and cover more views."""
    patches: int = _between(36, 16000, 2400)
    """The most patches on a frame, unless the objects are tiny. More part small objects better."""
    depth: int = _between(4, 12, 12)
    """The backbone's layers that the detector reads. Fewer are faster, but carry less to other scenes."""
    spacing: int = _between(1, 120, 5)
    """The most frames between detections. Fewer catch briefer visits, and follow limbs better."""
    refined: int = _between(0, 1000, 2)
    """Boxes that are tightened at each detection, with the instances taking turns. More take longer."""


@dataclass(frozen=True, kw_only=True)
class LinkingConfig:
    enabled: bool = True
    """Choose among proposals by Eq. 4. Otherwise each frame keeps its mask's own box."""
    smoothness: float = _between(0, 1e6, 5.0)
    """Lambda in Eq. 4. Higher gives steadier boxes that lag behind fast objects."""


@dataclass(frozen=True, kw_only=True)
class Config:
    keyframes: KeyframeConfig = KeyframeConfig()
    hierarchy: HierarchyConfig = HierarchyConfig()
    choice: ChoiceConfig = ChoiceConfig()
    fusion: FusionConfig = FusionConfig()
    detector: DetectorConfig = DetectorConfig()
    linking: LinkingConfig = LinkingConfig()


def updated(section: Section, changes: Mapping[str, Any], prefix: str = "") -> Section:
    """Return settings with nested `changes` made, after checking each name, type and range."""
    known = {entry.name: entry for entry in fields(section)}  # type: ignore[arg-type]
    values = {}
    for name, value in changes.items():
        path = f"{prefix}{name}"
        if name not in known:
            guess = "".join(f" Did you mean {prefix}{near}?" for near in get_close_matches(name, known, 1))
            choices = ", ".join(prefix + other for other in known)
            raise UsageError(f"There is no setting {path}.{guess} The choices are: {choices}.")
        kind, current = known[name].type, getattr(section, name)
        if limits := known[name].metadata.get("range"):
            valid = type(value) in (int, kind) and limits[0] <= value <= limits[1]
            wanted = f"a {'whole ' if kind is int else ''}number from {limits[0]:g} to {limits[1]:g}"
            value = type(current)(value) if valid else value
        elif kind is bool:
            valid, wanted = isinstance(value, bool), "true or false"
        elif options := get_args(kind):
            value = value.lower() if isinstance(value, str) else value
            valid, wanted = value in options, f"one of {', '.join(options)}"
        else:
            valid, wanted = isinstance(value, Mapping), f"a section, such as [{path}]"
            value = updated(current, value, f"{path}.") if valid else value
        if not valid:
            raise UsageError(f"The setting {path} is {value!r}. It must be {wanted}.")
        values[name] = value
    return replace(section, **values)  # type: ignore[type-var]
