"""Faces with landmarks, and views of them from other angles.

A face is laid over a plain model of a head, in units of the face's size: x to the right, y down
from the eyes, and z towards the camera from the axis that the head turns about.
"""

import csv
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels: TypeAlias = NDArray[np.float32]

WINDOW_HEIGHT = 2.1
# The eyes, the nose and the mouth of the model.
LANDMARKS = np.array(
    [[-0.5, 0, 1.2], [0.5, 0, 1.2], [0, 0.58, 1.7], [0, 1, 1.33]], np.float32
)
# At each y: the head's half width, and how far it reaches to the front and to the back.
SECTIONS = np.array(
    [
        [-1.9, 0.05, 0.0, 0.1],
        [-1.7, 0.6, 0.6, 0.8],
        [-1.2, 1.05, 1.15, 1.35],
        [-0.4, 1.2, 1.42, 1.55],
        [0.3, 1.17, 1.4, 1.35],
        [1.0, 1.02, 1.38, 0.95],
        [1.5, 0.85, 1.28, 0.85],
        [1.72, 0.8, 1.1, 0.85],
        [1.85, 0.8, 0.55, 0.85],
        [2.8, 0.9, 0.4, 1.0],
    ]
)


@dataclass
class Face:
    """A file, and in its pixels the left and right eye, the nose and the mouth."""

    file: str
    group: str
    points: list[complex]
    size: float

    @property
    def centre(self) -> complex:
        """Halfway between the eyes and the mouth."""
        return (self.points[0] + self.points[1]) / 4 + self.points[3] / 2

    @property
    def yaw(self) -> float:
        """The radians by which it is turned to the right, going by its nose."""
        left, right, nose, _ = self.points
        return math.atan(((nose - self.centre) / (right - left)).real / 0.45)


def read_landmarks(path: Path) -> list[Face]:
    """A face's size is the mean of the eyes' distance and that from the eyes to the mouth."""
    faces = []
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            parts = ("eye_l", "eye_r", "nose", "mouth")
            points = [
                complex(float(row[f"{p}_x"]), float(row[f"{p}_y"])) for p in parts
            ]
            left, right, _, mouth = points
            size = (abs(right - left) + abs(mouth - (left + right) / 2)) / 2
            faces.append(Face(row["file"], row["group"], points, size))
    return faces


def read_faces(free: Path, held_out: bool) -> list[Face]:
    """Every tenth face is held out."""
    names = ("fairface", "congress", "faker")
    faces = [face for name in names for face in read_landmarks(free / f"{name}.csv")]
    return [face for at, face in enumerate(faces) if (at % 10 == 0) == held_out]


def read_hard_faces(free: Path, held_out: bool) -> list[Face]:
    """Likewise of those without landmarks. FairFace's alignment gives each the others' mean ones."""
    others = read_landmarks(free / "fairface.csv")
    points = [complex(point) for point in np.mean([it.points for it in others], 0)]
    size = float(np.mean([face.size for face in others]))
    files = [file for file in read_groups(free) if file.startswith("fairface-hard/")]
    faces = [Face(file, file, points, size) for file in files]
    return [face for at, face in enumerate(faces) if (at % 10 == 0) == held_out]


def read_groups(free: Path) -> dict[str, str]:
    """FairFace's own race label for each of its files."""
    with (free / "fairface-groups.csv").open(newline="") as file:
        return {row["file"]: row["group"] for row in csv.DictReader(file)}


def grey(path: Path) -> Pixels:
    return np.asarray(Image.open(path).convert("L"), np.float32)


def surface() -> tuple[Pixels, Pixels]:
    """Points all over the head, and the direction that each faces."""
    y, angle = np.meshgrid(
        np.linspace(-1.9, 2.8, 120), np.linspace(-math.pi, math.pi, 220), indexing="ij"
    )
    half, front, back = (np.interp(y, SECTIONS[:, 0], row) for row in SECTIONS.T[1:])
    x, ahead = half * np.sin(angle), np.cos(angle)

    def bump(at: tuple[float, float], reach: tuple[float, float]) -> Pixels:
        far = ((abs(x) - at[0]) / reach[0]) ** 2 + ((y - at[1]) / reach[1]) ** 2
        return np.exp(-far) * (ahead > 0)

    nose = np.interp(y, [-0.1, 0.58, 0.78], [0, 0.36, 0]) * bump((0, 0), (0.2, 99))
    z = np.where(ahead > 0, front * abs(ahead) ** 0.8, back * ahead)
    z += nose - 0.1 * bump((0.45, 0), (0.3, 0.2))
    points = np.stack([x, y, z], -1)
    normals = np.cross(np.gradient(points, axis=1), np.gradient(points, axis=0))
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True) + 1e-9
    return (
        points.reshape(-1, 3).astype(np.float32),
        normals.reshape(-1, 3).astype(np.float32),
    )


POINTS, NORMALS = surface()


def rotation(yaw: float, pitch: float) -> Pixels:
    (a, b), (c, d) = ((math.cos(angle), math.sin(angle)) for angle in (yaw, pitch))
    turn = np.array([[a, 0, b], [0, 1, 0], [-b, 0, a]])
    return (turn @ np.array([[1, 0, 0], [0, c, d], [0, -d, c]])).T.astype(np.float32)


def skin(face: Face, pixels: Pixels, random: np.random.Generator) -> Pixels:
    """The grey of each point of the head. Behind the cheeks, hair and an ear are made up."""
    x, y, z = POINTS.T
    marks = np.c_[(LANDMARKS @ rotation(face.yaw, 0))[:, :2], np.ones(4)]
    fit = np.linalg.lstsq(marks, [[p.real, p.imag] for p in face.points], rcond=None)[0]
    # The rim of a face in a photo is often background already.
    inward = np.c_[x * np.interp(z, [0.2, 0.9], [0.88, 1]), y, np.maximum(z, 0.2)]
    at = (inward @ rotation(face.yaw, 0))[:, :2] @ fit[:2] + fit[2]
    across = at[:, 0].clip(0, pixels.shape[1] - 1).astype(int)
    values = pixels[at[:, 1].clip(0, pixels.shape[0] - 1).astype(int), across]
    tone = np.median(values[(abs(x) < 0.7) & (abs(y - 0.5) < 0.4) & (z > 0)])
    side = np.interp(z, [0, 0.45], [0.8, 0])
    values = values + side * (tone * random.uniform(0.7, 1) - values)
    hair = tone * random.choice([0.15, 0.3, 0.5, 1.1], p=[0.4, 0.3, 0.15, 0.15])
    line = [0.9, random.uniform(0.2, 0.6), random.uniform(-0.6, 0.4), -0.9]
    if random.random() < 0.4:
        line[2:] = random.uniform(0, 0.5, 2)
    hairy = np.clip((np.interp(y, [-1.2, -0.3, 0.4, 1.0], line) - z) * 6, 0, 1)
    ear = np.hypot((z + 0.1) / 0.25, (y - 0.3) / 0.45)
    shape = tone * (0.65 + 0.25 * np.cos(6 * ear - 5))
    values = np.where((ear < 1) & (abs(x) > 0.5), shape, values)
    strands = 1 + 0.25 * np.sin(z * random.uniform(8, 25) + y * random.normal(0, 5))
    return values + hairy * (hair * strands - values)


def turned(
    face: Face,
    pixels: Pixels,
    degrees: tuple[float, float],
    behind: Pixels,
    random: np.random.Generator,
) -> tuple[Pixels, Face]:
    """The head before `behind`, turned aside and nodded by so many degrees, in a new light.

    It turns the way that it is turned already, so that the side in view is the one photographed.
    """
    yaw, pitch = (math.radians(angle) for angle in degrees)
    matrix = rotation(math.copysign(yaw, face.yaw), pitch)
    matrix = np.diag(random.normal(1, [0.04, 0.02, 0.07])).astype(np.float32) @ matrix
    points, marks = POINTS @ matrix, LANDMARKS @ matrix
    light = random.normal([0, -0.2, 1], [0.6, 0.3, 0])
    lit = (NORMALS @ matrix @ (light / np.linalg.norm(light))).clip(0)
    values = skin(face, pixels, random) * (1 + random.uniform(0, 0.6) * (lit - 0.8))
    # A box's middle is a little behind the face, towards the cheek that is in view.
    middle = np.array([0, 0.5, 1.1], np.float32) @ matrix
    side, size = len(behind), 0.29 * len(behind)
    at = np.floor((points[:, :2] - middle[:2]) * size + side / 2).astype(int)
    seen = np.flatnonzero(((at >= 0) & (at < side)).all(1))
    place, depth = at[seen, 1] * side + at[seen, 0], points[seen, 2]
    nearest = np.full(side * side, -9.0, np.float32)
    np.maximum.at(nearest, place, depth)
    front = depth > nearest[place] - 0.25
    counts = np.bincount(place[front], minlength=side * side)
    sums = np.bincount(place[front], values[seen][front], side * side)
    view = np.where(counts > 0, sums / np.maximum(counts, 1), behind.ravel())
    spots = (marks[:, :2] - middle[:2]) * size + side / 2
    moved = replace(face, points=[complex(*spot) for spot in spots], size=size)
    shift = complex(side / 2, side / 2) - moved.centre
    moved.points = [point + shift for point in moved.points]
    return view.reshape(side, side).astype(np.float32), moved
