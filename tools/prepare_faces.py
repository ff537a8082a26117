#!/usr/bin/env python3
"""Make the pictures that the built-in detectors are trained on.

usage: prepare_faces.py FREE OUT

FREE holds fairface, fairface-hard, congress, faker and backgrounds as .tar.gz files, and the faces'
landmarks as .csv files. OUT gets the crops, views of them with surroundings or turned aside, three
folders of backgrounds, and two lists for `tinyvote train-detector --boxes`: faces.csv for `face`,
and frontal.csv for `face-fast`. A tenth of the faces is left out, for benchmark_people.py. It needs
numpy and pillow.
"""

import csv
import string
import sys
import tarfile
from pathlib import Path

import numpy as np
from busts import SIDE, Bust, behind, picture
from heads import WINDOW_HEIGHT, Face, Pixels, grey, read_faces, read_hard_faces, turned
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

DRAWN = 40
# The pictures of each made-up kind among the further backgrounds.
MADE_UP = 120
# One face in this many gets a view that is turned by so many degrees.
TURNED, TURNS = 4, (35, 90)
LOOK_ALIKES = 10_000
# A box's width and height, in face sizes. The wider one holds the eyes of a face that leans.
FRONTAL_BOX, BOX = (0.75 * WINDOW_HEIGHT, WINDOW_HEIGHT), (2.0, 2.5)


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


def collage(photos: list[Image.Image], random: np.random.Generator) -> Image.Image:
    """Blots of shade and of texture that hide each other, as things in a crowded room do."""
    picture = Image.new("L", (320, 240), int(random.integers(256)))
    for _ in range(random.integers(100, 700)):
        size = random.lognormal(2.7, 0.7) * random.lognormal(0, 0.45, 2)
        width, height = (int(side) for side in size.clip(3, 150))
        mask = Image.new("L", (width + 6, height + 6))
        pen = ImageDraw.Draw(mask)
        (pen.ellipse if random.random() < 0.7 else pen.rectangle)(
            (3, 3, width + 2, height + 2), 255
        )
        mask = mask.rotate(random.uniform(0, 180), Image.Resampling.BILINEAR, True)
        photo = photos[random.integers(len(photos))]
        x, y = random.uniform(0, photo.size)
        shift = random.normal(0, 40)
        fill = photo.crop((x, y, x + mask.width, y + mask.height))
        fill = fill.point(
            (0.6 * np.arange(256) + 50 + shift).clip(0, 255).astype(int).tolist()
        )
        at = int(random.integers(-20, 320)), int(random.integers(-20, 240))
        picture.paste(fill, at, mask.filter(ImageFilter.BoxBlur(random.uniform(0, 2))))
    return picture


def scraps(crops: list[Path], random: np.random.Generator) -> Image.Image:
    """Skin, hair, ears and collars, of which the photos have none: corners of crops, at any angle."""
    picture = Image.new("L", (320, 240), int(random.integers(256)))
    for _ in range(350):
        crop = Image.open(crops[random.integers(len(crops))]).convert("L")
        width, height = (int(side * random.uniform(0.3, 0.5)) for side in crop.size)
        x, y = (
            random.choice([0, crop.width - width]),
            random.uniform(0, crop.height - height),
        )
        zoom = random.uniform(0.6, 2)
        scrap = crop.crop((x, y, x + width, y + height))
        scrap = scrap.resize((int(zoom * width), int(zoom * height)))
        mask = Image.radial_gradient("L").resize(scrap.size)
        mask = mask.point(
            np.interp(np.arange(256), [120, 180], [255, 0]).astype(int).tolist()
        )
        angle = random.uniform(0, 360)
        scrap, mask = (
            it.rotate(angle, Image.Resampling.BILINEAR, True) for it in (scrap, mask)
        )
        picture.paste(
            scrap,
            (int(random.integers(-20, 320)), int(random.integers(-20, 240))),
            mask,
        )
    return picture


def further_backgrounds(
    out: Path, crops: list[Path], random: np.random.Generator
) -> None:
    """A network learns a few hundred photos by heart, so it also gets them turned, and made-up ones."""
    (out / "further").mkdir(exist_ok=True)
    paths = sorted((out / "backgrounds").glob("*.jpg"))
    photos = [Image.open(path).convert("L") for path in paths]
    for path, photo in zip(paths, photos):
        for angle in (90, 180, 270):
            view = photo.rotate(angle, expand=True)
            view = ImageOps.invert(view) if angle == 270 else view
            view.save(out / "further" / f"{path.stem}_{angle}.pgm")
    for index in range(MADE_UP):
        drawn(random).save(out / "further" / f"drawn_{index}.pgm")
        collage(photos, random).save(out / "further" / f"collage_{index}.pgm")
        scraps(crops, random).save(out / "further" / f"scraps_{index}.pgm")


def busts(
    out: Path, faces: list[Face], photos: list[Pixels], random: np.random.Generator
) -> list[Face]:
    """Gives tight crops surroundings, and makes look-alikes of the same kinds."""

    def bust(face: Face) -> Bust:
        made = Bust(face, grey(out / face.file), photos, random)
        has_landmarks = not face.file.startswith("fairface-hard")
        (made.dress if has_landmarks and random.random() < 0.75 else made.extend)()
        made.harshen()
        return made

    for name in ("busts", "look-alikes"):
        (out / name).mkdir(exist_ok=True)
    moved = []
    for index, made in enumerate(map(bust, faces)):
        made.face.file = f"busts/{index}.pgm"
        picture(made.pixels).save(out / made.face.file)
        moved.append(made.face)
    for index in range(LOOK_ALIKES):
        made = bust(faces[random.integers(len(faces))])
        made.spoil()
        # Some are as tight as FairFace's crops.
        margin = random.choice([0, SIDE // 5])
        pixels = made.pixels[margin : SIDE - margin, margin : SIDE - margin]
        picture(pixels).save(out / "look-alikes" / f"{index}.pgm")
    return moved


def write_list(path: Path, faces: list[Face], box: tuple[float, float]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["file", "x", "y", "w", "h", "group"])
        for face in faces:
            size = face.size * complex(*box)
            corner = face.centre - size / 2
            numbers = corner.real, corner.imag, size.real, size.imag
            writer.writerow([face.file, *(f"{it:.2f}" for it in numbers), face.group])


def main(free: Path, out: Path) -> None:
    for name in ("fairface", "fairface-hard", "congress", "faker", "backgrounds"):
        with tarfile.open(free / f"{name}.tar.gz") as archive:
            archive.extractall(out, filter="data")
    random = np.random.default_rng(1)
    backgrounds = [grey(path) for path in sorted((out / "backgrounds").iterdir())]
    backgrounds = [photo for photo in backgrounds if min(photo.shape) > SIDE]
    for index in range(DRAWN):
        drawn(random).save(out / "backgrounds" / f"drawn_{index}.png")
    frontal = read_faces(free, held_out=False)
    write_list(out / "frontal.csv", frontal, FRONTAL_BOX)
    faces = frontal + read_hard_faces(free, held_out=False)
    # The portraits are the only crops that show more than a face.
    portraits = [face for face in frontal if not face.file.startswith("fairface")]
    further_backgrounds(
        out, [out / face.file for face in faces + 10 * portraits], random
    )
    tight = [face for face in faces if face.file.startswith("fairface")]
    # A third of the tight crops are also learnt as they are.
    faces = portraits + tight[::3] + busts(out, tight, backgrounds, random)
    (out / "turned").mkdir(exist_ok=True)
    for index, face in enumerate(frontal[::TURNED]):
        angles = random.uniform(*TURNS), random.normal(0, 12)
        wall = behind(backgrounds, 72, random)
        view, moved = turned(face, grey(out / face.file), angles, wall, random)
        moved.file = f"turned/{index}.pgm"
        picture(view).save(out / moved.file)
        faces.append(moved)
    write_list(out / "faces.csv", faces, BOX)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
