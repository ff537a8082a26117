#!/usr/bin/env python3
"""Make the pictures that the built-in detectors are trained on.

usage: prepare_faces.py FREE OUT

FREE holds fairface, congress, faker and backgrounds as .tar.gz files, and the faces' landmarks as
.csv files. OUT gets the crops, views of each head turned aside, drawn backgrounds, and two lists
for `tinyvote train-detector --boxes`: faces.csv, and unturned.csv without those views. A tenth of the
faces is left out, for benchmark_people.py. It needs numpy and pillow.
"""

import csv
import string
import sys
import tarfile
from pathlib import Path

import numpy as np
from heads import WINDOW_HEIGHT, Face, Pixels, grey, read_faces, turned
from PIL import Image, ImageDraw, ImageFilter, ImageFont

DRAWN = 40
# The ranges of degrees from which faces get a turned view: all the first, and half the second.
TURNS = ((10, 55), (40, 80))


def surroundings(backgrounds: list[Pixels], random: np.random.Generator) -> Pixels:
    """What is behind a head: a plain wall, which is often bright, or a piece of a photo."""
    if random.random() < 0.35:
        return np.full((72, 72), 255 * random.random() ** 0.5, np.float32)
    photo = backgrounds[random.integers(len(backgrounds))]
    top, left = (random.integers(side - 72) for side in photo.shape)
    return photo[top : top + 72, left : left + 72]


def drawn(random: np.random.Generator) -> Image.Image:
    """Print, blots and strokes, of which the photos have few."""
    paper = int(random.integers(256))
    picture = Image.new("L", (480, 360), paper)
    pen = ImageDraw.Draw(picture)
    for _ in range(random.integers(20, 250)):
        x, y = int(random.integers(-20, 480)), int(random.integers(-20, 360))
        width, height = random.lognormal(3, 0.8, 2)
        box, ink = (x, y, x + width, y + height), int(random.integers(256))
        thickness = int(random.integers(1, 5))
        match random.integers(5):
            case 0:
                pen.ellipse(box, fill=ink)
            case 1:
                pen.rectangle(box, outline=ink, width=thickness)
            case 2:
                start = random.uniform(0, 360)
                pen.arc(box, start, start + random.uniform(60, 360), ink, thickness)
            case _:
                letters = list(string.ascii_letters + string.digits + " " * 12)
                lines = random.choice(letters, (random.integers(1, 5), 14))
                font = ImageFont.load_default(float(np.clip(height, 8, 60)))
                text = "\n".join("".join(line) for line in lines)
                pen.text((x, y), text, 0 if paper > 110 else 255, font)
    return picture.filter(ImageFilter.GaussianBlur(random.uniform(0.3, 1.2)))


def row(face: Face) -> list[str]:
    height = WINDOW_HEIGHT * face.size
    width = 0.75 * height
    box = (face.centre.real - width / 2, face.centre.imag - height / 2, width, height)
    return [face.file, *(f"{value:.2f}" for value in box), face.group]


def main(free: Path, out: Path) -> None:
    for name in ("fairface", "congress", "faker", "backgrounds"):
        with tarfile.open(free / f"{name}.tar.gz") as archive:
            archive.extractall(out, filter="data")
    random = np.random.default_rng(1)
    backgrounds = [grey(path) for path in sorted((out / "backgrounds").iterdir())]
    backgrounds = [photo for photo in backgrounds if min(photo.shape) > 72]
    for index in range(DRAWN):
        drawn(random).save(out / "backgrounds" / f"drawn_{index}.png")
    (out / "turned").mkdir(exist_ok=True)
    rows = [["file", "x", "y", "w", "h", "group"]]
    for index, face in enumerate(read_faces(free, held_out=False)):
        rows.append(row(face))
        pixels = grey(out / face.file)
        for least, most in TURNS[: 1 + index % 2]:
            angles = random.uniform(least, most), random.normal(0, 12)
            behind = surroundings(backgrounds, random)
            view, moved = turned(face, pixels, angles, behind, random)
            moved.file = f"turned/{index}_{least}.png"
            Image.fromarray(view.clip(0, 255).astype(np.uint8)).save(out / moved.file)
            rows.append(row(moved))
    plain = [row for row in rows if not row[0].startswith("turned/")]
    for name, chosen in (("faces.csv", rows), ("unturned.csv", plain)):
        with (out / name).open("w", newline="") as file:
            csv.writer(file).writerows(chosen)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
