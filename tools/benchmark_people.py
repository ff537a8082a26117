#!/usr/bin/env python3
"""Print how many faces a detector finds by group, brightness, light and pose, for docs/face-model.md.

usage: benchmark_people.py DATA [MODEL...]

DATA holds free/, as prepare_faces.py takes it, crops/caltech_web_36x36.tar.gz with its .csv, and
negatives/. Nothing that is measured here was trained on. It needs numpy and pillow.
"""

import csv
import io
import sys
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from benchmark_faces import tinyvote
from heads import (
    Face,
    Pixels,
    grey,
    read_faces,
    read_groups,
    read_hard_faces,
    read_landmarks,
    turned,
)
from PIL import Image

Case = tuple[str, Pixels, Face]
"""The row of the results that a picture counts in, the picture, and its face."""


def distance(face: Face, pixels: Pixels) -> Pixels:
    """For each pixel, how far it is from the face's centre, where one is about its outline."""
    y, x = np.indices(pixels.shape) + 0.5
    across, down = (x - face.centre.real) / 1.15, (y - face.centre.imag + 5) / 1.5
    return np.hypot(across, down) / face.size


def held_out(data: Path, folder: Path) -> Iterator[Case]:
    random = np.random.default_rng(2)
    for face in read_faces(data / "free", held_out=True):
        pixels = grey(folder / face.file)
        far = distance(face, pixels)
        mean = pixels[far < 0.7].mean()
        band = "under 60" if mean < 60 else "60 to 100" if mean <= 100 else "over 100"
        yield f"mean grey {band}", pixels, face
        yield "dim", 0.2 * pixels + random.normal(4, 2, pixels.shape), face
        outside = np.clip((far - 1) * 8, 0, 1)
        yield "backlit", 0.3 * pixels + outside * (245 - 0.3 * pixels), face
        for yaw in (45, 70, 90):
            wall = np.full((80, 80), 225, np.float32)
            view, moved = turned(face, pixels, (yaw, 0), wall, random)
            yield f"drawn at {yaw} degrees", view, moved
            if yaw == 45 and mean < 80:
                yield "drawn at 45 degrees, mean grey under 80", view, moved


def groups(data: Path, folder: Path) -> Iterator[Case]:
    """FairFace's held-out faces in all poses, of which the hard ones are a third."""
    free = data / "free"
    group, hard = read_groups(free), read_hard_faces(free, held_out=True)
    for face in (*read_faces(free, held_out=True), *hard):
        if face.file in group:
            yield f"FairFace, {group[face.file]}", grey(folder / face.file), face
    for face in hard:
        yield "FairFace's profiles and hard faces", grey(folder / face.file), face


def caltech(data: Path, folder: Path) -> Iterator[Case]:
    for index, face in enumerate(read_landmarks(data / "crops/caltech_web_36x36.csv")):
        if index % 4 == 0:
            yield "Caltech web faces", grey(folder / face.file), face


def main(data: Path, models: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases: dict[str, tuple[str, Face]] = {}
        sets = ("fairface", "fairface-hard", "congress", "faker")
        archives = [f"free/{name}" for name in sets]
        for name in (*archives, "crops/caltech_web_36x36"):
            with tarfile.open(data / f"{name}.tar.gz") as archive:
                archive.extractall(folder, filter="data")
        (folder / "cases").mkdir()
        kinds = (groups, held_out, caltech)
        for row, pixels, face in (it for kind in kinds for it in kind(data, folder)):
            path = folder / "cases" / f"{len(cases)}.pgm"
            Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8)).save(path)
            cases[str(path)] = row, face
        for model in models:
            report(model, folder / "cases", cases)
            boxes = tinyvote("detect", model, data / "negatives").splitlines()
            print(f"  {len(boxes) - 1} false boxes in the photos without faces")


def report(model: str, folder: Path, cases: dict[str, tuple[str, Face]]) -> None:
    """A face is found if a box of the default threshold holds its centre and is of about its size."""
    found = set()
    for box in csv.DictReader(io.StringIO(tinyvote("detect", model, folder))):
        left, top, width, height = (float(box[key]) for key in "xywh")
        face = cases[box["file"]][1]
        at = face.centre - complex(left, top)
        if 0 < at.real < width and 0 < at.imag < height and 1 < width / face.size < 3:
            found.add(box["file"])
    rows = defaultdict(list)
    for file, (row, _) in cases.items():
        rows[row].append(file in found)
    print(model)
    for row, hits in sorted(rows.items()):
        print(f"  {row}: {100 * sum(hits) / len(hits):.1f}% of {len(hits)}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:] or ["face"])
