"""Video co-localization: box the object that a set of videos has in common."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cotube.errors import CotubeError as CotubeError
    from cotube.evaluation import evaluate as evaluate
    from cotube.exporting import export as export
    from cotube.exporting import masks as masks
    from cotube.live import live_review as live_review
    from cotube.loading import load as load
    from cotube.pipeline import localize as localize
    from cotube.pipeline import update as update
    from cotube.prediction import load_model as load_model
    from cotube.review import build_review as build_review
    from cotube.review import render as render
    from cotube.runtime.cache import clean as clean
    from cotube.types import Result as Result
    from cotube.types import Tube as Tube

# Names load on first use, so that `cotube --help` does not wait for NumPy and OpenCV.
_HOMES = {
    "CotubeError": "errors",
    "Result": "types",
    "Tube": "types",
    "build_review": "review",
    "clean": "runtime.cache",
    "evaluate": "evaluation",
    "export": "exporting",
    "live_review": "live",
    "load": "loading",
    "load_model": "prediction",
    "localize": "pipeline",
    "masks": "exporting",
    "render": "review",
    "update": "pipeline",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cotube' has no attribute {name!r}")
    return getattr(import_module(f"cotube.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
