import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES
from PIL import Image

import tinyvote
from tinyvote import Classifier, NoveltyDetector, Regressor

pytestmark = pytest.mark.filterwarnings("ignore::tinyvote.TinyvoteWarning")
FACES = sorted(SAMPLES.glob("faces/*.png"))
PLACES = sorted(SAMPLES.glob("backgrounds/*.jpg"))


def crops():
    """Faces and other things in turn, all of one size."""
    pairs = zip(FACES[::4], PLACES)
    X = [
        Image.open(it).convert("RGB").resize((21, 28)) for pair in pairs for it in pair
    ]
    return [np.asarray(it) for it in X], ["person", "other"] * (len(X) // 2)


@pytest.mark.parametrize(
    "options, flags",
    [
        ({"no_cnn": True, "resize": (9, 12)}, "--no-cnn --resize 9x12"),
        (
            {"method": "cnn", "epochs": 2, "colour": False, "force": True},
            "--method cnn --epochs 2 --grey --force",
        ),
    ],
)
def test_pictures_give_the_commands_bytes_and_answers(command, options, flags):
    X, y = crops()
    files = [Path(f"all/{label}/{at:03}.png") for at, label in enumerate(y)]
    for picture, file in zip(X, files):
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(file)
    command("train", "all", *flags.split(), "-o", "m.tvm")
    fitted = Classifier(pictures=True, **options).fit(X, y)
    assert bytes(fitted.model_) == Path("m.tvm").read_bytes()
    said = pd.read_csv(io.StringIO(command("predict", "m.tvm", *files)))
    assert fitted.predict(X).tolist() == said["class"].tolist()
    assert (
        Classifier.load("m.tvm").predict(np.stack(X)).tolist() == said["class"].tolist()
    )
    assert fitted.model_.predict(files)[1] == pytest.approx(said.score, abs=3e-4)


def test_pictures_give_a_number_and_novelty():
    random, levels = np.random.default_rng(0), np.arange(40, 200, 2)
    X = [random.normal(level, 9, (8, 8)).astype(np.uint8) for level in levels]
    assert Regressor(pictures=True, no_cnn=True).fit(X, levels).score(X, levels) > 0.9
    dark = NoveltyDetector(pictures=True).fit(X[:30])
    assert dark.predict([X[15], X[-1]]).tolist() == [1, -1]


def test_bad_pictures_are_refused():
    X, y = crops()
    for estimator, labels, cause in [
        (Classifier(pictures=True), ["../a", "b"] * (len(y) // 2), "name for a folder"),
        (Classifier(pictures=True, ignore="x"), y, "`ignore` is not for pictures"),
        (Classifier(resize=(8, 8)), y, "`resize` is not for"),
    ]:
        with pytest.raises(ValueError, match=cause):
            estimator.fit(X, labels)
    with pytest.raises(ValueError, match="uint8"):
        Classifier(pictures=True).fit([it / 255 for it in X], y)


def test_a_detector_from_arrays_is_the_commands(command):
    rows, marked = ["file,x,y,w,h"], []
    for at, face in enumerate(FACES[::4]):
        photo = Image.open(PLACES[at]).convert("L").resize((96, 72))
        photo.paste(Image.open(face), (at, at % 16))
        photo.save(f"{at:03}.png")
        marked.append((np.asarray(photo), [(at + 6, at % 16 + 8, 30, 40)]))
        rows.append(f"{at:03}.png,{at + 6},{at % 16 + 8},30,40")
    Path("boxes.csv").write_text("\n".join(rows))
    flags = "--boxes boxes.csv --resize 64x48 --max-bytes 9K --effort 0.01 --name face"
    said = command("train-detector", *flags.split(), "--json", "-o", "m.tvm")
    model, validation = tinyvote.train_detector(
        marked, resize=(64, 48), max_bytes=9 << 10, effort=0.01, name="face"
    )
    assert model == tinyvote.load("m.tvm") and model.classes[1] == "face"
    assert validation["found_pct"] == json.loads(said)["validation"]["found_pct"]
    with pytest.raises(ValueError, match="a box is"):
        tinyvote.train_detector([(marked[0][0], [(1, 2)])])
