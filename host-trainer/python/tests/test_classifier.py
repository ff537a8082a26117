import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from tinyvote import Classifier

pytestmark = pytest.mark.filterwarnings("ignore::tinyvote.TinyvoteWarning")
WINE = pd.read_csv(SAMPLES / "wine.csv")
X, y = WINE.iloc[:, :-1], WINE.iloc[:, -1]


@pytest.mark.parametrize("method", ["auto", "globoost"])
def test_scikit_learns_checks_pass(method):
    results = check_estimator(Classifier(method))
    assert sum(result["status"] == "passed" for result in results) > 50


def test_a_search_over_a_pipeline_runs_in_processes():
    grid = {"classifier__method": ["mlp", "globoost"], "classifier__max_bytes": [4096]}
    pipeline = make_pipeline(StandardScaler(), Classifier())
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2, error_score="raise").fit(X, y)
    assert search.best_score_ > 0.9
    assert len(bytes(search.best_estimator_[-1].model_)) <= 4096


def test_a_frame_gives_the_commands_bytes_and_answers(command):
    table = X.assign(
        shade=np.where(X.hue > 1, "pale", "deep"),
        old=X.proline > 700,
        cask=(X.magnesium % 3).astype("category"),
        ash=X.ash.astype("float32").mask(X.index % 7 == 0),
        cultivar=y,
    )
    table.to_csv("wine.csv", index=False)
    command(
        *["train", "wine.csv", "--seed", "5", "--nominal", "cask", "-o", "wine.tvm"]
    )
    inputs = table.drop(columns="cultivar")
    fitted = Classifier(random_state=5, n_jobs=1).fit(inputs, y)
    assert bytes(fitted.model_) == Path("wine.tvm").read_bytes()

    said = pd.read_csv(io.StringIO(command("predict", "wine.tvm", "wine.csv")))
    for same in [
        fitted,
        Classifier.load("wine.tvm"),
        pickle.loads(pickle.dumps(fitted)),
    ]:
        assert list(same.predict(inputs)) == list(said["class"])
    _, scores = fitted.model_.predict(table[table.columns[::-1]])
    assert list(scores * 4096) == list((said.score * 4096).round())


def test_an_array_gives_the_bytes_of_a_file_without_a_header(command):
    numbers = y.str[-1].astype(int).to_numpy() * 5
    np.savetxt("wine.csv", np.c_[X, numbers], "%.17g", ",")
    command(*["train", "wine.csv", "--no-header", "-o", "wine.tvm"])
    fitted = Classifier().fit(X.to_numpy(), numbers)
    assert bytes(fitted.model_) == Path("wine.tvm").read_bytes()
    assert fitted.score(X.to_numpy(), numbers) > 0.95


@pytest.mark.parametrize(
    "names", [["10", "9", "null"], [True, False, False], [-1.0, 2.0, 0.0], [10, 9, 0]]
)
def test_any_labels_come_back_as_they_were_given(names, tmp_path):
    labels = np.array(names)[y.factorize()[0]]
    fitted = Classifier("mlp").fit(X, labels)
    assert fitted.score(X, labels) > 0.95
    likeliest = fitted.classes_[fitted.predict_proba(X).argmax(axis=1)]
    assert (likeliest == fitted.predict(X)).all()
    fitted.save(tmp_path / "m.tvm")
    assert (Classifier.load(tmp_path / "m.tvm").predict(X) == likeliest).all()


@pytest.mark.parametrize(
    "options, labels, cause",
    [
        ({"method": "forest"}, y, "must be one of auto"),
        ({"max_bytes": -1}, y, "`max_bytes` cannot be -1"),
        ({"max_bytes": 10}, y, "need max_bytes="),
        ({}, y.replace("cultivar_1", " "), "blank"),
        ({}, y.mask(y.index == 3), "missing"),
        ({"nominal": "absent"}, y, "absent"),
        ({}, y.replace("cultivar_1", "cultivar_2 "), "one name"),
    ],
)
def test_mistakes_are_named(options, labels, cause):
    with pytest.raises(ValueError, match=cause):
        Classifier(**options).fit(X, labels)
