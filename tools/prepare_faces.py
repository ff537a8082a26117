#!/usr/bin/env python3
"""Unpack the face crops that the built-in detector is trained on, and mark their windows.

usage: prepare_faces.py DATA OUT

DATA holds crops/caltech_web_36x36.tar.gz, its .csv of landmarks, and crops/lfwcrop_40x40.tar.gz.
OUT gets the crops and faces.csv, for `tinyvote train-detector --boxes`.
"""

import csv
import math
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

Face = tuple[str, float, float, float, str]
"""A file, the point halfway between eyes and mouth, the face's size, and its group.

The size is the mean of the distance between the eyes and that from the eyes to the mouth.
"""

WINDOW_HEIGHT = 2.1
# The Mona Lisa, who is also in CMU set A.
IN_A_TEST_SET = ("01700", "03731", "08733", "08790", "08791", "09181")


def caltech(landmarks: Path) -> Iterator[Face]:
    with landmarks.open(newline="") as file:
        for row in csv.DictReader(file):
            left, right, mouth = (
                complex(float(row[f"{part}_x"]), float(row[f"{part}_y"]))
                for part in ("eye_l", "eye_r", "mouth")
            )
            eyes, across = (left + right) / 2, right - left
            upright = abs(math.atan2(across.imag, across.real)) < math.radians(25)
            frontal = abs(across) > 0.55 * abs(mouth - eyes)
            if (
                upright
                and frontal
                and not Path(row["file"]).stem.endswith(IN_A_TEST_SET)
            ):
                centre, size = (eyes + mouth) / 2, (abs(across) + abs(mouth - eyes)) / 2
                yield (
                    row["file"],
                    centre.real,
                    centre.imag,
                    size,
                    f"caltech {row['group']}",
                )


def lfw(folder: Path) -> Iterator[Face]:
    """These crops are aligned already. A few people have hundreds, of which twenty are taken."""
    for path in sorted(folder.glob("*.pgm")):
        person, number = path.stem.rsplit("_", 1)
        if int(number) <= 20:
            yield f"{folder.name}/{path.name}", 20, 20.2, 20.6, person


def main(data: Path, out: Path) -> None:
    for name in ("caltech_web_36x36", "lfwcrop_40x40"):
        with tarfile.open(data / "crops" / f"{name}.tar.gz") as archive:
            archive.extractall(out, filter="data")
    faces = [*caltech(data / "crops" / "caltech_web_36x36.csv"), *lfw(out / "lfwcrop")]
    with (out / "faces.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["file", "x", "y", "w", "h", "group"])
        for name, x, y, size, group in faces:
            height = WINDOW_HEIGHT * size
            width = 0.75 * height
            box = (x - width / 2, y - height / 2, width, height)
            writer.writerow([name, *(f"{value:.2f}" for value in box), group])


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
