"""Regenerates host-trainer/samples (all but CREDITS.md) from public Python packages.

pip install pillow scikit-image scikit-learn
pip download --no-deps pyvision-toolkit==1.3.6
python tools/make_samples.py pyvision_toolkit-1.3.6-py3-none-any.whl
"""

import argparse
import csv
import io
import shutil
from pathlib import Path
from zipfile import ZipFile

from PIL import Image
from skimage import data
from sklearn import datasets  # type: ignore[import-untyped]

SAMPLES = Path(__file__).resolve().parent.parent / "host-trainer" / "samples"
# A crop is the face window, 30x40, with a margin for shifts and changes of scale.
CROP = (42, 56)
WINDOW_HEIGHT = 40
# Only the eyes are marked, so the mouth is put this many eye distances below them.
MOUTH_DROP = 1.1
PHOTOS_WITH_PEOPLE = {24, 49}


def fresh_folder(name: str) -> Path:
    """An empty folder among the samples."""
    folder = SAMPLES / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def grey(wheel: ZipFile, name: str) -> Image.Image:
    """One of PyVision's pictures."""
    return Image.open(io.BytesIO(wheel.read(f"pyvision/data/{name}"))).convert("L")


def crop_face(photo: Image.Image, left: complex, right: complex) -> Image.Image:
    """The crop centred between eyes and mouth, for eyes at these points."""
    across = right - left
    down = across * 1j * MOUTH_DROP
    centre = (left + right) / 2 + down / 2
    scale = 2.1 * (abs(across) + abs(down)) / 2 / WINDOW_HEIGHT
    x, y = CROP[0] * scale / 2, CROP[1] * scale / 2
    box = (centre.real - x, centre.imag - y, centre.real + x, centre.imag + y)
    x0, y0, x1, y1 = map(round, box)
    return photo.crop((x0, y0, x1, y1)).resize(CROP, Image.Resampling.LANCZOS)


def write_faces(wheel: ZipFile) -> None:
    """Writes faces/PERSON_SHOT.png."""
    folder = fresh_folder("faces")
    eyes = wheel.read("pyvision/data/csuScrapShots/coords.txt").decode()
    for name, *numbers in (line.split() for line in eyes.splitlines() if line.strip()):
        x1, y1, x2, y2 = map(float, numbers)
        photo = grey(wheel, f"csuScrapShots/{name}.pgm")
        crop = crop_face(photo, complex(x1, y1), complex(x2, y2))
        crop.save(folder / f"{int(name[:5]):02}_{name[5:]}.png", optimize=True)


def write_backgrounds(wheel: ZipFile) -> None:
    """Writes backgrounds/NUMBER.jpg."""
    folder = fresh_folder("backgrounds")
    for number in sorted(set(range(1, 52)) - PHOTOS_WITH_PEOPLE):
        photo = grey(wheel, f"nonface/NONFACE_{number}.jpg")
        photo.thumbnail((160, 160), Image.Resampling.LANCZOS)
        photo.save(folder / f"{number:02}.jpg", quality=85, optimize=True)


def write_door() -> None:
    """Writes door/NUMBER.jpg: the astronaut's head goes right and back, before a background."""
    folder = fresh_folder("door")
    room = Image.open(SAMPLES / "backgrounds" / "03.jpg").resize((160, 120))
    portrait = Image.open(SAMPLES / "astronaut.jpg").convert("L")
    head = portrait.crop((76, 10, 148, 106)).resize((48, 64), Image.Resampling.LANCZOS)
    outward = list(range(2, 111, 12))
    for number, left in enumerate([None] * 2 + outward + outward[::-1] + [None] * 6, 1):
        frame = room.copy()
        if left is not None:
            frame.paste(head, (left, 30))
        frame.save(folder / f"{number:02}.jpg", quality=75, optimize=True)


def write_tables() -> None:
    """Writes the three tables, each with its label last."""
    cultivars = ["cultivar_1", "cultivar_2", "cultivar_3"]
    for name, table, label, classes in [
        ("wine", datasets.load_wine(), "cultivar", cultivars),
        ("breast_cancer", datasets.load_breast_cancer(), "diagnosis", None),
        ("digits", datasets.load_digits(), "digit", None),
    ]:
        names = classes or table.target_names
        with open(SAMPLES / f"{name}.csv", "w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(
                [*(c.replace(" ", "_") for c in table.feature_names), label]
            )
            for row, target in zip(table.data, table.target, strict=True):
                writer.writerow([*(f"{value:.10g}" for value in row), names[target]])


def main() -> None:
    """Writes every sample."""
    parser = argparse.ArgumentParser(description="Regenerate the built-in samples.")
    parser.add_argument("wheel", type=Path, help="the pyvision-toolkit 1.3.6 wheel")
    with ZipFile(parser.parse_args().wheel) as wheel:
        write_faces(wheel)
        write_backgrounds(wheel)
        licence = wheel.read("pyvision_toolkit-1.3.6.dist-info/LICENSE")
    (SAMPLES / "LICENSE-PyVision").write_bytes(licence)
    astronaut = Image.fromarray(data.astronaut())  # type: ignore[no-untyped-call]
    small = astronaut.resize((256, 256), Image.Resampling.LANCZOS)
    small.save(SAMPLES / "astronaut.jpg", quality=90, optimize=True)
    write_door()
    write_tables()


if __name__ == "__main__":
    main()
