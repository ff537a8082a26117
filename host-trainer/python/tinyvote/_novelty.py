"""The head for novelty, as a scikit-learn estimator."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from ._estimator import Estimator, Markers
from ._model import Path, warn
from ._pictures import STEPS


class NoveltyDetector(OutlierMixin, Estimator):
    """Learns the ordinary as `tinyvote train --task novelty` does, and answers as a device does.

    Its parameters and its `model_` are those of `Classifier`. Its signs are scikit-learn's, which
    are the opposite of the command's: an ordinary example scores above zero.
    """

    _task = "novelty"

    def __init__(
        self,
        false_alarms: float | None = None,
        *,
        false_events: float | None = None,
        max_bytes: int | None = None,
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
        self.false_alarms = false_alarms
        self.false_events = false_events
        self.max_bytes = max_bytes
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

    @property
    def offset_(self) -> float:
        """Zero, since the threshold is in the model's own score."""
        check_is_fitted(self, "model_")
        return 0.0

    def fit(self, X: ArrayLike, y: object = None) -> "NoveltyDetector":
        """Learns from `X`, all of which is ordinary. `y` is not used."""
        checked = self._checked(X, reset=True)
        self._learn(checked, "label", ["ordinary"] * len(checked))
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.int64]:
        """1 for each example that a device calls ordinary, and -1 for each novel one."""
        return np.where(self._weigh(X).classes == 0, 1, -1)

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """How far each example is within the threshold. Below zero, it is novel."""
        weighed = self._weigh(X)
        return np.where(weighed.classes == 0, weighed.scores, -weighed.scores)

    def score_samples(self, X: ArrayLike) -> NDArray[np.float64]:
        """The same as `decision_function`."""
        return self.decision_function(X)

    def outside(self, X: ArrayLike) -> NDArray[np.float64]:
        """For each row of a table, the spreads by which each column is out of range."""
        with self._given(X) as given:
            native = self.model_._native
            if native.takes_recordings() or native.takes_pictures():
                raise ValueError(
                    "this is for a table; use `tinyvote predict --explain`"
                )
            words, notes = native.outside(given, self._threads())
        warn(notes)
        return (
            np.frombuffer(words, np.int32).reshape(-1, len(self.model_.columns)) / STEPS
        )
