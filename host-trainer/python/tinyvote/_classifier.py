"""The trainer as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any, Literal

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from . import _native, _table
from ._model import STEPS, Model, Path, Weighed, load, warn

_ABSENT = {"None", "nan", "<NA>", "NaT"}


class Classifier(ClassifierMixin, BaseEstimator):
    """Learns a table as `tinyvote train` does, and answers with a device's own integers.

    Each parameter is the command's option of that name, and None is the command's default.
    `random_state` is `--seed`, and `n_jobs` is the number of threads, by default all.
    `nominal` names the columns whose numbers are categories.

    After `fit`, `model_` is the `Model`, to save, export or flash.
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        max_bytes: int | None = None,
        hidden: int | None = None,
        bags: int | None = None,
        nu: float | Sequence[float] | None = None,
        variance: str | None = None,
        patience: int | None = None,
        epochs: int | None = None,
        rounds: int | None = None,
        weights: str | None = None,
        all_rules: bool = False,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        positive: object = None,
        recall: float | None = None,
        false_alarms: float | None = None,
        nominal: Sequence[str] | None = None,
        group: str | None = None,
        terms: str | None = None,
        force: bool = False,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.max_bytes = max_bytes
        self.hidden = hidden
        self.bags = bags
        self.nu = nu
        self.variance = variance
        self.patience = patience
        self.epochs = epochs
        self.rounds = rounds
        self.weights = weights
        self.all_rules = all_rules
        self.class_weight = class_weight
        self.positive = positive
        self.recall = recall
        self.false_alarms = false_alarms
        self.nominal = nominal
        self.group = group
        self.terms = terms
        self.force = force
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> "Classifier":
        """Learns `y` from `X`. NaN is missing, and a frame's text is categories."""
        table = self._checked(X, reset=True)
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        labels = column_or_1d(y, warn=True)
        check_consistent_length(table, labels)
        if labels.dtype == object and any(
            str(it) in _ABSENT for it in labels if not isinstance(it, str)
        ):
            raise ValueError("a label is missing; leave those rows out")
        check_classification_targets(labels)
        classes, first, numbers = np.unique(labels, True, True)
        if len(classes) < 2:
            raise ValueError("y has one class only, and there must be two")
        texts = [str(label) for label in classes]
        if not all(text.strip() for text in texts):
            raise ValueError("a label is blank; leave those rows out")

        width = table.shape[1]
        names = _table.own_names(X) or [f"column{at + 1}" for at in range(width)]
        name = getattr(y, "name", None)
        label = name if isinstance(name, str) else f"column{width + 1}"
        model, learnt, remarks = _native.fit(
            _table.columns(table, names),
            (label, [texts[number] for number in numbers]),
            self._options(table),
            self._threads(),
        )
        places = np.array(learnt)[first]
        if len(set(places)) < len(classes):
            raise ValueError(f"two of these labels are one name to a model: {texts}")
        warn(remarks)
        self.model_, self.classes_ = Model(model.file()), classes
        # The model's number for each of `classes_`.
        self._names, self._places = names, places
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class that a device gives each row."""
        answers = self._weigh(X).classes
        return np.asarray(self.classes_[np.argsort(self._places)[answers]])

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """A probability for each of `classes_`, from the vote's evidence."""
        answers, scores, evidence = self._weigh(X)
        # The score is the answer's lead, with the model's threshold and tie policy in it.
        chosen = np.arange(len(answers)), answers
        evidence[chosen] = -np.inf
        evidence -= evidence.max(axis=1, keepdims=True)
        evidence[chosen] = np.maximum(scores, 0.5 / STEPS)
        odds = np.exp(evidence - evidence.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))[:, self._places]

    def save(self, path: Path) -> None:
        """Writes the `.tvm` file."""
        check_is_fitted(self)
        self.model_.save(path)

    @classmethod
    def load(cls, path: Path) -> "Classifier":
        """A fitted classifier from a `.tvm` file.

        The file keeps classes as text. If all are numbers, or True and False, they become those.
        """
        loaded, model = cls(), load(path)
        loaded.model_, loaded._names = model, model.columns
        loaded.classes_, loaded._places = np.unique(_typed(model.classes), True)
        loaded.n_features_in_ = len(model.columns)
        if model.columns != [f"column{at + 1}" for at in range(len(model.columns))]:
            loaded.feature_names_in_ = np.array(model.columns, dtype=object)
        return loaded

    def _checked(self, X: Any, reset: bool) -> Any:
        if _table.is_frame(X):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(
            self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan"
        )

    def _weigh(self, X: ArrayLike) -> Weighed:
        check_is_fitted(self, "model_")
        columns = _table.columns(self._checked(X, reset=False), self._names)
        return self.model_._weigh(columns, self._threads())

    def _threads(self) -> int:
        return 0 if self.n_jobs is None else int(effective_n_jobs(self.n_jobs))

    def _options(self, table: Any) -> dict[str, object]:
        options: dict[str, object] = self.get_params()
        if self.nu is not None:
            options["nu"] = np.atleast_1d(self.nu).tolist()
        if isinstance(self.class_weight, Mapping):
            pairs = self.class_weight.items()
            options["class_weight"] = [f"{name}={weight}" for name, weight in pairs]
        elif self.class_weight is not None:
            options["class_weight"] = [self.class_weight]
        if self.positive is not None:
            options["positive"] = str(self.positive)
        if not isinstance(self.random_state, Integral | None):
            options["random_state"] = check_random_state(self.random_state).randint(
                2**31
            )
        if isinstance(self.nominal, str):
            options["nominal"] = [self.nominal]
        if self.nominal is None and _table.own_names(table):
            options["nominal"] = list(table.select_dtypes("category").columns)
        return options


def _typed(names: list[str]) -> NDArray[Any]:
    if {name.lower() for name in names} == {"true", "false"}:
        return np.array([name.lower() == "true" for name in names])
    with suppress(ValueError):
        if all(str(int(name)) == name for name in names):
            return np.array([int(name) for name in names])
    with suppress(ValueError):
        if all(name in (str(float(name)), f"{float(name):g}") for name in names):
            return np.array([float(name) for name in names])
    return np.array(names)
