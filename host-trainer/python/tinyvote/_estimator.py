"""What the scikit-learn estimators share: their input, their options and their file."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _files, _native, _table
from ._model import Model, Path, Weighed, load, warn

if TYPE_CHECKING:
    from typing_extensions import Self

#: What stands for a missing value, such as -999 or "n.d.".
Markers = float | str | Sequence[float | str] | None


class Estimator(BaseEstimator):
    """X is a table, unless `pictures`, a `rate` or a `window` says that it is a list of those."""

    _task: ClassVar[str]
    pictures: bool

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
        loaded.model_, loaded.pictures = model, model._native.takes_pictures()
        if not loaded.pictures and not model._native.takes_recordings():
            loaded._names = model.columns
            loaded.n_features_in_ = len(model.columns)
            if model.columns != _numbered(len(model.columns)):
                loaded.feature_names_in_ = np.array(model.columns, dtype=object)
        return loaded

    def _checked(self, X: Any, reset: bool) -> Any:
        if reset and self.pictures:
            self._refuse(
                "rate",
                "missing",
                "ignore",
                "nominal",
                "include",
                "group",
                given="pictures",
            )
            return _files.Pictures.of(X)
        if reset:
            self._refuse("resize", "trunk", given="anything but pictures")
        if reset and (self.rate is not None or self.window is not None):
            self._refuse("missing", given="recordings")
            return _table.recordings(X, _texts(self.ignore))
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
        with ExitStack() as stack:
            if isinstance(checked, _files.Pictures):
                folders = _texts(
                    np.frombuffer(labels) if isinstance(labels, bytes) else labels
                )
                given = [stack.enter_context(_files.by_class(checked, folders))]
            elif not isinstance(checked, list):
                names = _table.own_names(checked) or _numbered(checked.shape[1])
                given = _table.columns(checked, names)
            label = name if isinstance(name, str) else f"column{len(names) + 1}"
            model, learnt, remarks = _native.fit(
                given, (label, labels), self._options(checked), self._threads()
            )
        warn(remarks)
        self.model_, self._names = Model(model.file()), names
        return learnt

    def _refuse(self, *names: str, given: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                raise ValueError(f"`{name}` is not for {given}")

    @contextmanager
    def _given(self, X: ArrayLike) -> Iterator[_table.Given]:
        check_is_fitted(self, "model_")
        native = self.model_._native
        if native.takes_recordings() or native.takes_pictures():
            with self.model_._given(X) as given:
                yield given
        else:
            # The file holds the markers that are numbers, and no others.
            table = _table.columns(self._checked(X, reset=False), self._names)
            yield _table.unmarked(table, _texts(self.missing))

    def _weigh(self, X: ArrayLike) -> Weighed:
        with self._given(X) as given:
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
        for name in ["include", "nominal", "ignore", "missing"]:
            options[name] = _texts(options[name])
        if options.get("wake") is not None:
            options["wake"] = str(options["wake"])
        if self.nominal is None and _table.own_names(table):
            options["nominal"] = list(table.select_dtypes("category").columns)
        return options


def _numbered(count: int) -> list[str]:
    return [f"column{at + 1}" for at in range(count)]


def _texts(given: Any) -> list[str]:
    """One value or several, or None, as texts."""
    several = [] if given is None else [given] if np.isscalar(given) else given
    return [str(one) for one in several]
