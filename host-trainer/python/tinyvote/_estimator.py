"""What the scikit-learn estimators share: their input, their options and their file."""

from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native, _table
from ._model import Model, Path, Weighed, load, warn

if TYPE_CHECKING:
    from typing_extensions import Self


class Estimator(BaseEstimator):
    """With a `rate` or a `window`, X is a list of recordings and not a table."""

    _task: ClassVar[str]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def save(self, path: Path) -> None:
        """Writes the `.tvm` file."""
        check_is_fitted(self)
        self.model_.save(path)

    @classmethod
    def load(cls, path: Path) -> "Self":
        """A fitted estimator from a `.tvm` file."""
        loaded, model = cls(), load(path)
        task = model._native.task()
        if task == "novelty" and len(model.classes) > 2:
            task = "classes"
        if task != cls._task:
            raise ValueError(f"this model's task is {task}, not {cls._task}")
        loaded.model_, loaded._names = model, model.columns
        if not model._native.takes_recordings():
            loaded.n_features_in_ = len(model.columns)
            if model.columns != _numbered(len(model.columns)):
                loaded.feature_names_in_ = np.array(model.columns, dtype=object)
        return loaded

    def _checked(self, X: Any, reset: bool) -> Any:
        if reset and (self.rate is not None or self.window is not None):
            return _table.recordings(X)
        if _table.is_frame(X):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(
            self,
            X,
            reset=reset,
            dtype=np.float64,
            ensure_all_finite="allow-nan",
            ensure_min_samples=2 if reset else 1,
        )

    def _learn(
        self, checked: Any, name: object, labels: bytes | list[str]
    ) -> list[int]:
        """Sets `model_`, and gives the model's number for each example's class."""
        given, names = checked, []
        if not isinstance(checked, list):
            names = _table.own_names(checked) or _numbered(checked.shape[1])
            given = _table.columns(checked, names)
        label = name if isinstance(name, str) else f"column{len(names) + 1}"
        model, learnt, remarks = _native.fit(
            given, (label, labels), self._options(checked), self._threads()
        )
        warn(remarks)
        self.model_, self._names = Model(model.file()), names
        return learnt

    def _given(self, X: ArrayLike) -> _table.Given:
        check_is_fitted(self, "model_")
        if self.model_._native.takes_recordings():
            return _table.recordings(X)
        return _table.columns(self._checked(X, reset=False), self._names)

    def _weigh(self, X: ArrayLike) -> Weighed:
        given = self._given(X)
        return self.model_._weigh(given, self._threads())

    def _threads(self) -> int:
        return 0 if self.n_jobs is None else int(effective_n_jobs(self.n_jobs))

    def _options(self, table: Any) -> dict[str, Any]:
        options: dict[str, Any] = self.get_params() | {"task": self._task}
        if options.get("nu") is not None:
            options["nu"] = np.atleast_1d(options["nu"]).tolist()
        if not isinstance(self.random_state, Integral | None):
            options["random_state"] = check_random_state(self.random_state).randint(
                2**31
            )
        if isinstance(self.include, str):
            options["include"] = [self.include]
        if isinstance(self.nominal, str):
            options["nominal"] = [self.nominal]
        if self.nominal is None and _table.own_names(table):
            options["nominal"] = list(table.select_dtypes("category").columns)
        return options


def _numbered(count: int) -> list[str]:
    return [f"column{at + 1}" for at in range(count)]
