"""The head for classes, as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d

from ._estimator import Estimator, Markers
from ._model import Path
from ._pictures import STEPS

_ABSENT = {"None", "nan", "<NA>", "NaT"}


class Classifier(ClassifierMixin, Estimator):
    """Learns a table as `tinyvote train` does, and answers with a device's own integers.

    Each parameter is the command's option of that name, and None is the command's default.
    `random_state` is `--seed`, and `n_jobs` is the number of threads, by default all.
    `nominal` names the columns whose numbers are categories. With a `rate` or a `window`, X is a
    list of recordings, each an array or a frame with a row for each sample. With `pictures`, it is a
    list of arrays, Pillow images or paths, and `colour=False` is `--grey`.

    After `fit`, `model_` is the `Model`, to save, export or flash.
    """

    _task = "classes"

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
        none_of_these: float | None = None,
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
        wake: object = None,
        false_events: float | None = None,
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
        self.none_of_these = none_of_these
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
        self.wake = wake
        self.false_events = false_events
        self.terms = terms
        self.force = force
        self.random_state = random_state
        self.n_jobs = n_jobs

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

        learnt = self._learn(
            table, getattr(y, "name", None), [texts[number] for number in numbers]
        )
        places = np.array(learnt)[first]
        if self.wake is not None:
            # The model knows the word, and calls all else by one name.
            self.classes_, self._places = np.unique(self.model_.classes, True)
            return self
        if len(set(places)) < len(classes):
            raise ValueError(f"two of these labels are one name to a model: {texts}")
        if self.none_of_these is not None:
            last = self.model_.classes[-1]
            classes = np.append(classes.astype(object), last)
            places = np.append(places, len(places))
        # With the model's number for each.
        self.classes_, self._places = classes, places
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class that a device gives each row."""
        answers = self._weigh(X).classes
        return np.asarray(self.classes_[np.argsort(self._places)[answers]])

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """A probability for each of `classes_`, from the vote's evidence."""
        answers, scores, _, evidence = self._weigh(X)
        # The score is the answer's lead, with the model's threshold and tie policy in it.
        chosen = np.arange(len(answers)), answers
        evidence[chosen] = -np.inf
        evidence -= evidence.max(axis=1, keepdims=True)
        evidence[chosen] = np.maximum(scores, 0.5 / STEPS)
        odds = np.exp(evidence - evidence.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))[:, self._places]

    @classmethod
    def load(cls, path: Path) -> "Classifier":
        """A fitted classifier from a `.tvm` file.

        The file keeps classes as text. If all are numbers, or True and False, they become those.
        """
        loaded = super().load(path)
        loaded.classes_, loaded._places = np.unique(_typed(loaded.model_.classes), True)
        return loaded

    def _options(self, table: Any) -> dict[str, Any]:
        options = super()._options(table)
        if isinstance(self.class_weight, Mapping):
            pairs = self.class_weight.items()
            options["class_weight"] = [f"{name}={weight}" for name, weight in pairs]
        elif self.class_weight is not None:
            options["class_weight"] = [self.class_weight]
        if self.positive is not None:
            options["positive"] = str(self.positive)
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
