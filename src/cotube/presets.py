"""Which features and settings each preset uses."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from cotube.config import Config, updated
from cotube.errors import UsageError
from cotube.method.cues.features import Features
from cotube.method.cues.learned import LearnedFeatures
from cotube.networks.backbone import Backbone
from cotube.networks.device import device_name, torch_device
from cotube.networks.weights import MODELS

PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "default": {},
    "fast": {
        "keyframes": {"spacing": 36, "patches": 288},
        "detector": {"crops": 64, "patches": 1200, "depth": 6, "spacing": 10, "refined": 1},
    },
    "paper": {
        "keyframes": {"features": "classical", "spacing": 5, "patches": 3600},
        "hierarchy": {"summit": 15},
        "fusion": {"signed": False},
    },
}


def preset_config(name: str) -> Config:
    """Return a preset's settings."""
    if name.lower() not in PRESETS:
        raise UsageError(f"There is no preset {name!r}. Choose one of {', '.join(PRESETS)}.")
    return updated(Config(), PRESETS[name.lower()])


def device_for(config: Config, name: str, notify: Callable[[str], None], *, on_cluster: bool) -> str | None:
    """Return where the networks run, if there are any. A cluster's workers each settle that themselves."""
    wanted = device_name(name)
    if config.keyframes.features == "classical":
        return None
    return wanted if on_cluster else torch_device(name, notify)


def features_for(config: Config, weights: Path | None, device: str | None) -> Features:
    """Return the features that the settings name. Nothing is loaded yet."""
    if config.keyframes.features == "classical":
        from cotube.method.cues.classical import ClassicalFeatures

        return ClassicalFeatures()
    return LearnedFeatures(Backbone(MODELS[config.keyframes.features], weights, device))
