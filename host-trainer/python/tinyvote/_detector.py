"""Training a detector."""

import csv
import json
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path as Folder
from typing import Any, Literal, NamedTuple

from joblib import effective_n_jobs

from . import _files, _native
from ._model import Model, Path, warn

#: A picture, and its boxes: each a `Box`, or x, y, width, height and perhaps a label.
Marked = tuple[Any, Iterable[Sequence[Any]]]


class TrainedDetector(NamedTuple):
    """A detector, and its figures on the held-out photos as `train-detector --json` gives them."""

    model: Model
    validation: dict[str, Any]


def train_detector(
    boxes: Path | Iterable[Marked] | None = None,
    *,
    crops: Path | Iterable[Any] | None = None,
    backgrounds: Path | Iterable[Any] | None = None,
    classes: Sequence[str] | None = None,
    name: str | None = None,
    verifier: Literal["cnn", "mlp", "globoost", "auto"] | None = None,
    window: tuple[int, int] | None = None,
    resize: tuple[int, int] | None = None,
    colour: bool | None = None,
    mirror: bool | None = None,
    budget: float | None = None,
    max_bytes: int | None = None,
    recall: float | None = None,
    false_alarms: float | None = None,
    sparse: bool = False,
    effort: float | None = None,
    tilt: int | None = None,
    nu: float | None = None,
    terms: str | None = None,
    random_state: int | None = None,
    n_jobs: int | None = None,
) -> TrainedDetector:
    """Learns as `tinyvote train-detector` does, whose options these are.

    `boxes` is a labelling tool's file or folder, or pairs of a picture and its boxes. `crops` and
    `backgrounds` are each a folder, or some pictures.
    """
    options = dict(locals())
    if boxes is None and crops is None:
        raise ValueError("give `boxes` or `crops`")
    if isinstance(classes, str):
        options["classes"] = [classes]
    with _files.temporary() as folder:
        for kind, write in [
            ("boxes", _sheet),
            ("crops", _save),
            ("backgrounds", _save),
        ]:
            if isinstance(given := options[kind], str | PathLike):
                options[kind] = [given]
            elif given is not None:
                options[kind] = [write(given, folder / kind)]
        threads = 0 if n_jobs is None else int(effective_n_jobs(n_jobs))
        model, figures, remarks = _native.fit_detector(options, threads)
    warn(remarks)
    return TrainedDetector(Model(model.file()), json.loads(figures))


def _save(pictures: Iterable[Any], folder: Folder) -> Folder:
    for number, picture in enumerate(_files.Pictures.of(pictures)):
        _files.save(picture, folder, number)
    return folder


def _sheet(photos: Iterable[Any], folder: Folder) -> Folder:
    """Saves `photos`, and gives the table of their boxes."""
    rows: list[list[Any]] = []
    for number, (picture, boxes) in enumerate(_files.Pictures.of(photos)):
        file = _files.save(picture, folder, number).name
        own = [[file, *_cells(box)] for box in boxes]
        rows += own or [[file, *[""] * 5]]
    width = 6 if any(row[5] for row in rows) else 5
    with (folder / "boxes.csv").open("w", newline="", encoding="utf-8") as table:
        header = ["file", "x", "y", "w", "h", "label"]
        csv.writer(table).writerows(row[:width] for row in [header, *rows])
    return folder / "boxes.csv"


def _cells(box: Sequence[Any]) -> list[float | str]:
    if len(box) not in (4, 5, 6):
        raise ValueError(
            f"a box is x, y, width, height and perhaps a label, not {box!r}"
        )
    return [*map(float, box[:4]), str(box[-1]) if len(box) > 4 else ""]
