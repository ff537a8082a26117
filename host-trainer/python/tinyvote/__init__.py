"""Train a classifier on a PC, flash it to a microcontroller, and get the same integers there."""

from importlib import import_module
from pathlib import Path as _Path
from typing import TYPE_CHECKING

from . import _native
from ._native import VERSION as __version__
from ._native import DeviceError

if TYPE_CHECKING:
    from ._classifier import Classifier
    from ._detector import TrainedDetector, train_detector
    from ._model import Model, TinyvoteWarning, Windows, held, keygen, load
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
    "TrainedDetector",
    "Watcher",
    "Windows",
    "__version__",
    "held",
    "keygen",
    "load",
    "train_detector",
]

_native.programs_in(_Path(__file__).with_name("programs"))

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # On demand, so that the command does not wait a second for scikit-learn.
        if name not in __all__:
            raise AttributeError(f"module 'tinyvote' has no attribute {name!r}")
        module = {
            "Classifier": "._classifier",
            "NoveltyDetector": "._novelty",
            "Regressor": "._regressor",
            "TrainedDetector": "._detector",
            "train_detector": "._detector",
        }.get(name, "._model")
        return getattr(import_module(module, __name__), name)

    def __dir__() -> list[str]:
        return __all__
