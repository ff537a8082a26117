import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from tinyvote import Classifier, NoveltyDetector, Regressor, load

pytestmark = pytest.mark.filterwarnings("ignore::tinyvote.TinyvoteWarning")
WINE = pd.read_csv(SAMPLES / "wine.csv")


def said(command, *arguments):
    return pd.read_csv(io.StringIO(command("predict", *arguments)))


@pytest.mark.parametrize("estimator", [Regressor(), NoveltyDetector(0.1)])
def test_scikit_learns_checks_pass(estimator):
    results = check_estimator(estimator)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_a_regressor_gives_the_commands_bytes_and_values(command):
    wine = SAMPLES / "wine.csv"
    command("train", wine, "--task", "number", "--label", "alcohol", "-o", "m.tvm")
    X = WINE.drop(columns="alcohol")
    fitted = Regressor().fit(X, WINE.alcohol)
    assert bytes(fitted.model_) == Path("m.tvm").read_bytes()
    values = said(command, "m.tvm", wine).value.astype("float32")
    assert (Regressor.load("m.tvm").predict(X) == values).all()
    with pytest.raises(ValueError, match="task is number"):
        Classifier.load("m.tvm")
    with pytest.raises(ValueError, match="gives a number"):
        load("m.tvm").predict(X)


def test_a_novelty_detector_gives_the_commands_bytes_and_names_the_odd_column(command):
    X = WINE.iloc[:59, :-1]
    X.to_csv("ordinary.csv", index=False)
    command("train", "ordinary.csv", "--task", "novelty", "-o", "m.tvm")
    fitted = NoveltyDetector().fit(X)
    assert bytes(fitted.model_) == Path("m.tvm").read_bytes()
    answers, everything = (
        said(command, "m.tvm", SAMPLES / "wine.csv"),
        WINE.iloc[:, :-1],
    )
    assert ((fitted.predict(everything) == -1) == answers.novel).all()
    assert fitted.decision_function(everything) == pytest.approx(
        -answers.score, abs=3e-4
    )
    odd = fitted.outside(X.assign(ash=9.0))
    assert set(X.columns[odd.argmax(axis=1)]) == {"ash"}


def test_a_classifier_can_answer_none_of_these():
    X, y = WINE.iloc[:, :-1], WINE.iloc[:, -1]
    fitted = Classifier(none_of_these=0.02).fit(X, y)
    assert set(fitted.predict(X * 5)) == {"none of these"}
    assert (fitted.predict(X) == y).mean() > 0.95
    assert fitted.predict_proba(X * 5).argmax(axis=1).min() == 3


def test_recordings_of_any_length_give_the_commands_bytes(command):
    random, pitches, recordings = np.random.default_rng(0), [5, 20] * 6, []
    for number, pitch in enumerate(sorted(pitches)):
        wave = np.sin(np.arange(300 + 20 * number) * pitch * 2 * np.pi / 100)
        frame = pd.DataFrame({"x": wave, "y": random.normal(size=len(wave))}).round(3)
        Path(f"all/{pitch}").mkdir(parents=True, exist_ok=True)
        frame.to_csv(f"all/{pitch}/{number}.csv", index=False)
        recordings.append(frame)
    command("train", "all", "--rate", 100, "--window", 64, "-o", "m.tvm")
    y = sorted(pitches)
    fitted = Classifier(rate=100, window=64).fit(recordings, y)
    assert bytes(fitted.model_) == Path("m.tvm").read_bytes()
    arrays = [frame.to_numpy() for frame in recordings]
    assert Classifier.load("m.tvm").predict(arrays).tolist() == y
    scores = load("m.tvm").predict(recordings)[1]
    assert scores == pytest.approx(said(command, "m.tvm", "all").score, abs=3e-4)
    one = Classifier(rate=100, window=64, ignore="y").fit(recordings, y)
    assert one.model_.columns == ["x"] and one.predict(recordings).tolist() == y
    assert cross_val_score(Classifier(rate=100), arrays, y, cv=2).min() == 1
    assert Regressor(window=64).fit(arrays, y).score(arrays, y) > 0.95
    detector = NoveltyDetector(window=64).fit(arrays[:6])
    assert detector.predict(arrays).tolist() == [1] * 6 + [-1] * 6


def test_markers_and_ignored_columns_give_the_commands_bytes(command):
    table = WINE.astype({"ash": object})
    table.loc[::7, "alcohol"], table.loc[::5, "ash"] = -1, "n.d."
    table.to_csv("marked.csv", index=False)
    markers = ["--missing=-1", "--missing=n.d."]
    command("train", "marked.csv", *markers, "--ignore", "hue", "-o", "m.tvm")
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    fitted = Classifier(missing=[-1, "n.d."], ignore="hue").fit(X, y)
    assert bytes(fitted.model_) == Path("m.tvm").read_bytes()
    assert "hue" not in fitted.model_.columns
    answers = said(command, "m.tvm", "marked.csv", *markers)["class"]
    assert fitted.predict(X).tolist() == answers.tolist()
    with pytest.raises(ValueError, match="colour"):
        Classifier(ignore="colour").fit(WINE.iloc[:, :-1], y)
