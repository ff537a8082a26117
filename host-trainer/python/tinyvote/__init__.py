"""Train a classifier on a PC, flash it to a microcontroller, and get the same integers there."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION as __version__
from ._native import DeviceError

if TYPE_CHECKING:
    from ._classifier import Classifier
    from ._model import Model, TinyvoteWarning, load
    from ._novelty import NoveltyDetector
    from ._pictures import Box
    from ._regressor import Regressor
    from ._watcher import Watcher

__all__ = [
    "Box",
    "Classifier",
    "DeviceError",
    "Model",
    "NoveltyDetector",
    "Regressor",
    "TinyvoteWarning",
    "Watcher",
    "__version__",
    "load",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # On demand, so that the command does not wait a second for scikit-learn.
        if name not in __all__:
            raise AttributeError(f"module 'tinyvote' has no attribute {name!r}")
        module = {
            "Classifier": "._classifier",
            "NoveltyDetector": "._novelty",
            "Regressor": "._regressor",
        }.get(name, "._model")
        return getattr(import_module(module, __name__), name)

    def __dir__() -> list[str]:
        return __all__
