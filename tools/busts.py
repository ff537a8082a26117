"""Tight crops of faces given surroundings, and look-alikes that have the surroundings but no face.

A network that only meets crops pasted onto photos takes any smooth patch for a face, and is put off
by real hair. Lengths are in units of the face's size, from halfway between the eyes and the mouth.
"""

import string
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from heads import Face, Pixels
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

Levels: TypeAlias = NDArray[np.floating]

SIDE = 96
# Each pixel's place from the middle, in pixels.
DOWN, ACROSS = np.indices((SIDE, SIDE), np.float32) + 0.5 - SIDE / 2


def picture(pixels: Levels) -> Image.Image:
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))


def blurred(pixels: Levels, radius: float) -> Pixels:
    blur = ImageFilter.GaussianBlur(radius)
    return np.asarray(picture(pixels).filter(blur), np.float32)


def piece(photos: list[Pixels], side: int, random: np.random.Generator) -> Pixels:
    photo = photos[random.integers(len(photos))]
    top, left = (random.integers(length - side) for length in photo.shape)
    return photo[top : top + side, left : left + side]


def behind(photos: list[Pixels], side: int, random: np.random.Generator) -> Pixels:
    """What is behind a head: a plain wall, which is often bright, or a piece of a photo."""
    if random.random() < 0.35:
        return np.full((side, side), 255 * random.random() ** 0.5, np.float32)
    return piece(photos, side, random)


class Bust:
    """A face in the middle of a square, which its crop's edge fills until something is laid over it."""

    def __init__(
        self,
        face: Face,
        crop: Pixels,
        photos: list[Pixels],
        random: np.random.Generator,
    ) -> None:
        left, top = (
            round(it - SIDE / 2) for it in (face.centre.real, face.centre.imag)
        )
        rows, columns = np.arange(SIDE) + top, np.arange(SIDE) + left
        inside = rows.clip(0, crop.shape[0] - 1), columns.clip(0, crop.shape[1] - 1)
        self.pixels: Levels = crop[np.ix_(*inside)]
        self.beyond = np.hypot((rows - inside[0])[:, None], columns - inside[1])
        points = [point - complex(left, top) for point in face.points]
        self.face, self.photos, self.random = (
            replace(face, points=points),
            photos,
            random,
        )
        self.tone = float(np.median(self.pixels[self.oval(0, 0.6, 0.7) > 0.5]))

    def oval(
        self, y: float, width: float, height: float, x: float = 0, edge: float = 0.1
    ) -> Pixels:
        """How much an ellipse of these half sides covers each pixel."""
        size = self.face.size
        far = np.hypot((ACROSS / size - x) / width, (DOWN / size - y) / height)
        return np.asarray(((1 - far) * width / edge + 0.5).clip(0, 1), np.float32)

    def lay(self, over: Levels | float, cover: Levels) -> None:
        self.pixels = self.pixels + cover * (over - self.pixels)

    def texture(self, tone: float, contrast: float) -> Levels:
        pixels = piece(self.photos, SIDE, self.random)
        return tone + contrast * (pixels - blurred(pixels, 8))

    def extend(self) -> None:
        """Fades the crop's edge into a background, which suits a head in any pose."""
        self.lay(blurred(self.pixels, 3), (self.beyond / 5).clip(0, 1))
        ragged = self.beyond * (self.texture(1, 0.01)).clip(0.3, 3)
        cover = (ragged / self.random.uniform(3, 30)).clip(0, 1)
        self.lay(behind(self.photos, SIDE, self.random), cover)

    def dress(self) -> None:
        """Keeps only the face, and draws a body, a neck and hair around it."""
        uniform, own = self.random.uniform, self.pixels
        # The skull lies behind a face that is turned.
        x = float(np.clip(-0.7 * np.sin(self.face.yaw), -0.4, 0.4))
        self.pixels = behind(self.photos, SIDE, self.random)
        body = self.oval(uniform(3, 3.6), uniform(2, 3.2), 1.8, x)
        self.lay(self.texture(uniform(0, 255), uniform(0, 1.5)), body)
        tone = self.tone * self.random.choice([uniform(0, 0.5), uniform(0, 1.4)])
        hair = self.texture(tone, uniform(0.1, 0.9))
        if self.random.random() < 0.45:
            wide, long = uniform(1.3, 2), uniform(1.8, 2.8)
            self.lay(hair, self.oval(long - 2.3, wide, long, x, uniform(0.05, 0.3)))
        neck = self.oval(1.1, uniform(0.65, 0.95), uniform(0.8, 1.4), x)
        self.lay(self.texture(self.tone * uniform(0.5, 1), 0.1), neck)
        self.lay(hair, self.oval(-0.9, uniform(1.15, 1.5), uniform(1.1, 1.5), x))
        outline = self.oval(-0.25, uniform(1, 1.25), 1.5, x / 2, uniform(0.08, 0.25))
        self.lay(own, outline * (1 - self.beyond / uniform(2, 12)).clip(0, 1))
        if self.random.random() < 0.25:
            self.lay(hair, self.oval(-1.5, 1.2, uniform(0.5, 0.85), uniform(-0.4, 0.4)))
        if self.random.random() < 0.1:
            chin = self.oval(0.75, 0.9, uniform(0.55, 0.7), x / 2, 0.25)
            self.lay(hair, uniform(0.5, 0.9) * chin * (1 - self.oval(0.5, 0.3, 0.1)))
        if self.random.random() < 0.08:
            lens, dark = (uniform(0.33, 0.45), uniform(0.22, 0.35)), uniform(0.5, 1)
            for eye in self.face.points[:2]:
                at = (eye - complex(SIDE, SIDE) / 2) / self.face.size
                self.lay(0.15 * self.tone, dark * self.oval(at.imag, *lens, at.real))

    def harshen(self) -> None:
        """Now and then casts a shadow over one side, or sharpens as a flash or a print does."""
        uniform = self.random.uniform
        if self.random.random() < 0.2:
            angle = self.random.normal(0, 0.6) + np.pi * self.random.integers(2)
            along = ACROSS * np.cos(angle) + DOWN * np.sin(angle) + uniform(-6, 6)
            self.lay(
                uniform(0.25, 0.7) * self.pixels, (along / uniform(3, 20)).clip(0, 1)
            )
        if self.random.random() < 0.3:
            detail = self.pixels - blurred(self.pixels, uniform(1.5, 6))
            self.pixels = self.pixels + uniform(0.5, 2) * detail

    def spoil(self) -> None:
        """Leaves no face: turns the bust over, or shows a blank head, a blob, a print or letters."""
        uniform = self.random.uniform
        match self.random.integers(5):
            case 0:
                self.pixels = self.pixels[::-1]
            case 1:
                features = self.oval(0, 1, 1.15, edge=0.25)
                self.lay(self.texture(self.tone, uniform(0, 2)), features)
            case 2:
                self.pixels = behind(self.photos, SIDE, self.random)
                blob = self.oval(0, uniform(0.7, 1.4), uniform(1, 1.7))
                self.lay(self.texture(uniform(30, 255), uniform(0, 2)), blob)
            case 3:
                width, height = (int(side) for side in uniform(35, 80, 2))
                photo = piece(self.photos, int(uniform(40, SIDE)), self.random)
                if self.random.random() < 0.7:
                    photo = self.photos[self.random.integers(len(self.photos))]
                wall = self.random.choice([0, 255, int(uniform(0, 255))])
                sheet = Image.new("L", (SIDE, SIDE), int(wall))
                corner = (SIDE - width) // 2, (SIDE - height) // 2
                sheet.paste(picture(photo).resize((width, height)), corner)
                self.pixels = np.asarray(sheet, np.float32)
            case _:
                ink = Image.new("L", (SIDE, SIDE))
                letters = list(string.ascii_letters + string.digits + "&@*%")
                ImageDraw.Draw(ink).text(
                    (SIDE / 2, SIDE / 2),
                    "".join(self.random.choice(letters, self.random.integers(1, 4))),
                    255,
                    ImageFont.load_default(uniform(30, 90)),
                    "mm",
                    stroke_width=int(self.random.integers(4)),
                )
                self.pixels = self.texture(uniform(0, 255), uniform(0, 0.5))
                self.lay(uniform(0, 255), blurred(np.asarray(ink), uniform(0, 3)) / 255)
