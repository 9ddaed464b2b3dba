"""The libraries that cotube hands results to, and does not install."""

from importlib import import_module
from types import ModuleType


def library(module: str, user: str) -> ModuleType:
    """Import a module, whose package has the same name on PyPI, for the method called `user`."""
    package = module.partition(".")[0]
    try:
        import_module(package)
    except ModuleNotFoundError as error:
        if error.name != package:
            raise
        raise ModuleNotFoundError(
            f"{user} needs {package}, which is not installed. Run: pip install {package}", name=package
        ) from None
    return import_module(module)
