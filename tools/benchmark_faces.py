#!/usr/bin/env python3
"""Print the figures of a face detector, as docs/face-model.md gives them.

usage: benchmark_faces.py DATA [MODEL]

DATA holds scenes/cmu_a and scenes/bioid, each with a boxes.csv of landmarks, and frames/.
MODEL is `face` by default. `tinyvote` must be on PATH; TINYVOTE names another program.
It needs pillow.
"""

import cmath
import csv
import io
import json
import math
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from PIL import Image

FALSE_COUNTS = (3, 10, 30)
CORES = ("qemu:m4", "qemu:m0", "qemu:rv32", "qemu:m55")

Landmarks = tuple[complex, ...]


def tinyvote(*arguments: str | Path) -> str:
    command = [os.environ.get("TINYVOTE", "tinyvote"), *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def is_on(box: dict[str, str], face: Landmarks) -> bool:
    """A box is right if it holds the eyes and the mouth, and is 1 to 4 eye distances wide."""
    left, top, width, height = (float(box[key]) for key in "xywh")
    inside = all(
        0 <= at.real - left <= width and 0 <= at.imag - top <= height for at in face
    )
    return inside and 1 <= width / abs(face[0] - face[1]) <= 4


def judge(folder: Path, boxes: str) -> tuple[int, list[tuple[float, bool]]]:
    """The number of faces, and each box's score and whether it is the first on one of them."""
    faces: dict[str, list[Landmarks]] = defaultdict(list)
    for row in csv.DictReader(io.StringIO((folder / "boxes.csv").read_text())):
        parts = ("eye_l", "eye_r", "mouth")
        points = (
            complex(float(row[f"{part}_x"]), float(row[f"{part}_y"])) for part in parts
        )
        faces[row["file"]].append(tuple(points))
    count, judged = sum(map(len, faces.values())), []
    for box in csv.DictReader(io.StringIO(boxes)):
        unfound = faces[Path(box["file"]).name]
        under = [face for face in unfound if is_on(box, face)]
        if under:
            unfound.remove(under[0])
        judged.append((float(box["score"]), bool(under)))
    return count, judged


def rolled(folder: Path, degrees: int, out: Path) -> Path:
    """A copy of some photos and their landmarks, turned clockwise on a larger black ground."""
    out.mkdir()
    rows = list(csv.DictReader(io.StringIO((folder / "boxes.csv").read_text())))
    for row in rows:
        photo = Image.open(folder / row["file"]).convert("L")
        turned = photo.rotate(-degrees, Image.Resampling.BILINEAR, expand=True)
        row["file"] += ".pgm"
        turned.save(out / row["file"])
        for part in ("eye_l", "eye_r", "mouth"):
            at = complex(float(row[f"{part}_x"]), float(row[f"{part}_y"]))
            at = (at - complex(*photo.size) / 2) * cmath.rect(1, math.radians(degrees))
            at += complex(*turned.size) / 2
            row[f"{part}_x"], row[f"{part}_y"] = str(at.real), str(at.imag)
    with (out / "boxes.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)
    return out


def accuracy(model: str, folder: Path, threshold: float, *options: str) -> str:
    count, judged = judge(folder, tinyvote("detect", model, folder, "--all", *options))
    false = sorted((score for score, right in judged if not right), reverse=True)
    figures = []
    for limit in FALSE_COUNTS:
        found = sum(
            right and all(score > s for s in false[limit:][:1])
            for score, right in judged
        )
        figures.append(f"{100 * found / count:.1f}% at {limit} false")
    kept = [right for score, right in judged if score >= threshold]
    figures.append(
        f"{100 * sum(kept) / count:.1f}% and {kept.count(False)} false by default"
    )
    return ", ".join(figures)


def main(data: Path, model: str = "face") -> None:
    about = json.loads(tinyvote("inspect", model, "--json"))
    print(f"model: {about['model_bytes']} bytes")
    for scratch in about["detector"]["scratch"]:
        print("scratch at {width}x{height}: {bytes} bytes".format(**scratch))
    threshold, tilt = about["detector"]["threshold"], about["detector"]["most_tilt"]
    for name in ("cmu_a", "bioid"):
        print(f"{name}: {accuracy(model, data / 'scenes' / name, threshold)}")
    with tempfile.TemporaryDirectory() as out:
        for degrees in (30, -30):
            photos = rolled(data / "scenes/cmu_a", degrees, Path(out) / str(degrees))
            figures = accuracy(model, photos, threshold, f"--tilt={tilt}")
            print(f"cmu_a turned by {degrees}, with --tilt {tilt}: {figures}")
    frames = data / "frames"
    host = tinyvote("detect", model, frames, "--all")
    for device in ("sim", *CORES):
        if tinyvote("detect", model, frames, "--all", "--device", device) != host:
            sys.exit(f"{device}: boxes or scores differ from the PC's")
        print(f"{device}: boxes and scores equal the PC's")
    for core in CORES:
        cost = json.loads(tinyvote("bench", model, frames, "--device", core, "--json"))
        unit = "cycles" if "mean_cycles" in cost else "instructions"
        kinds = ("mean", "worst", "still")
        counts = (f"{kind} {cost[f'{kind}_{unit}'] / 1e6:.2f} M" for kind in kinds)
        print(f"{core}, {unit} a frame: {', '.join(counts)}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *sys.argv[2:])
