"""The head for a number, as a scikit-learn estimator."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from ._estimator import Estimator, Markers
from ._model import Path


class Regressor(RegressorMixin, Estimator):
    """Learns a number as `tinyvote train --task number` does, and answers as a device does.

    Its parameters and its `model_` are those of `Classifier`.
    """

    _task = "number"

    def __init__(
        self,
        method: str = "auto",
        *,
        max_bytes: int | None = None,
        hidden: int | None = None,
        bags: int | None = None,
        nu: float | None = None,
        patience: int | None = None,
        epochs: int | None = None,
        rounds: int | None = None,
        rate: float | None = None,
        window: int | None = None,
        hop: int | None = None,
        nominal: Sequence[str] | None = None,
        include: Sequence[str] | None = None,
        group: str | None = None,
        missing: Markers = None,
        ignore: Sequence[str] | None = None,
        pictures: bool = False,
        resize: tuple[int, int] | None = None,
        colour: bool | None = None,
        trunk: Path | None = None,
        budget: float | None = None,
        no_cnn: bool = False,
        terms: str | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.max_bytes = max_bytes
        self.hidden = hidden
        self.bags = bags
        self.nu = nu
        self.patience = patience
        self.epochs = epochs
        self.rounds = rounds
        self.rate = rate
        self.window = window
        self.hop = hop
        self.nominal = nominal
        self.include = include
        self.group = group
        self.missing = missing
        self.ignore = ignore
        self.pictures = pictures
        self.resize = resize
        self.colour = colour
        self.trunk = trunk
        self.budget = budget
        self.no_cnn = no_cnn
        self.terms = terms
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> "Regressor":
        """Learns `y` from `X`. NaN is missing, and a frame's text is categories."""
        checked = self._checked(X, reset=True)
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        values = check_array(
            column_or_1d(y, warn=True),
            ensure_2d=False,
            dtype=np.float64,
            input_name="y",
        )
        check_consistent_length(checked, values)
        self._learn(checked, getattr(y, "name", None), values.tobytes())
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """The value that a device gives each row."""
        return self._weigh(X).values
