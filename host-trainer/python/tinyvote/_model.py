"""A model file, of any kind, and what can be done with it."""

import warnings
from collections.abc import Iterable
from os import PathLike
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, _table

Path = str | PathLike[str]
Format = Literal["bin", "hex", "uf2", "c", "rust"]

#: A score's integer counts this many steps to one unit of log-odds.
STEPS = 4096


class TinyvoteWarning(UserWarning):
    """What the command would print as a note or a warning."""


def warn(remarks: Iterable[str]) -> None:
    for remark in remarks:
        warnings.warn(remark, TinyvoteWarning, stacklevel=3)


class Box(NamedTuple):
    """An object that a detector found. `score` is the log-odds that it is real."""

    x: int
    y: int
    width: int
    height: int
    score: float
    label: str


class Weighed(NamedTuple):
    """For each row, a device's answer, and the evidence for every class."""

    classes: NDArray[np.int32]
    scores: NDArray[np.float64]
    values: NDArray[np.float64]
    evidence: NDArray[np.float64]


class Model:
    """The bytes of a `.tvm` file, checked. `bytes(model)` gives them back."""

    def __init__(self, file: bytes) -> None:
        self._native = _native.Model(bytes(file))

    def __bytes__(self) -> bytes:
        return self._native.file()

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes]]:
        return Model, (bytes(self),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and bytes(self) == bytes(other)

    def __hash__(self) -> int:
        return self._native.id()

    def __repr__(self) -> str:
        return f"<tinyvote.Model {self.id}, {len(bytes(self))} bytes>"

    @property
    def id(self) -> str:
        """The ID that `tinyvote inspect` and `device info` show."""
        return f"{self._native.id():08x}"

    @property
    def scratch_size(self) -> int:
        """The bytes of RAM in which a device runs it."""
        return self._native.scratch_size()

    @property
    def classes(self) -> list[str]:
        """The names of its classes, in the order that a device numbers them."""
        return self._native.classes()

    @property
    def columns(self) -> list[str]:
        """The names of its inputs or channels, in the order that a device is given them."""
        return self._native.columns()

    def predict(self, rows: ArrayLike) -> tuple[NDArray[np.str_], NDArray[np.float64]]:
        """The class and score of each row, as `tinyvote predict` and a device give them.

        A frame's columns are found by name, and an array's by their order. A model of a signal
        takes a list of recordings, and answers each by the vote of its windows.
        """
        if self._native.task() == "number":
            raise ValueError("this model gives a number; use Regressor.load")
        if self._native.takes_recordings():
            weighed = self._weigh(_table.recordings(rows), 0)
        else:
            names = _table.own_names(rows) or self.columns
            weighed = self._weigh(_table.columns(rows, names), 0)
        return np.array(self.classes)[weighed.classes], weighed.scores

    def _weigh(self, given: _table.Given, threads: int) -> Weighed:
        words, notes = self._native.weigh(given, threads)
        warn(notes)
        rows = np.frombuffer(words, np.int32).reshape(-1, 3 + len(self.classes))
        values = rows[:, 2].view(np.float32).astype(np.float64)
        return Weighed(rows[:, 0], rows[:, 1] / STEPS, values, rows[:, 3:] / STEPS)

    def detect(
        self,
        picture: ArrayLike,
        *,
        threshold: float | None = None,
        min_width: int | None = None,
        max_width: int | None = None,
        region: tuple[int, int, int, int] | None = None,
        max_boxes: int | None = None,
        tilt: int = 0,
    ) -> list[Box]:
        """The boxes in `picture`, best first. The options are those of `tinyvote detect`.

        The picture is `uint8`, as rows of grey pixels or of RGB ones.
        """
        pixels = np.asarray(picture)
        if pixels.ndim == 3 and pixels.shape[2] == 1:
            pixels = pixels[:, :, 0]
        shaped = pixels.ndim >= 2 and pixels.shape[2:] in [(), (3,)]
        if pixels.dtype != np.uint8 or not shaped or max(pixels.shape) > 0xFFFF:
            raise ValueError(
                "expected uint8 pixels as (height, width) or (height, width, 3), "
                f"not {pixels.dtype} as {pixels.shape}"
            )
        options = {
            "threshold": threshold,
            "min_width": min_width,
            "max_width": max_width,
            "region": region,
            "max_boxes": max_boxes,
            "tilt": tilt,
        }
        shape = (pixels.shape[1], pixels.shape[0], pixels.ndim == 3)
        boxes, dropped = self._native.detect(pixels.tobytes(), shape, options)
        warn(["weaker boxes were dropped; raise max_boxes"] * dropped)
        classes = self.classes
        return [Box(*box[:4], box[4] / STEPS, classes[box[5]]) for box in boxes]

    def save(self, path: Path) -> None:
        """Writes the `.tvm` file, whole or not at all."""
        self._native.save(path)

    def export(
        self,
        path: Path,
        format: Format,
        *,
        name: str | None = None,
        board: str | None = None,
        join: Path | None = None,
        address: int | None = None,
        slot_size: int | None = None,
        firmware_address: int | None = None,
        family: int | None = None,
    ) -> None:
        """Writes source or a flash image. The options are those of `tinyvote export`."""
        options = {
            "format": format,
            "name": name,
            "board": board,
            "join": join,
            "address": address,
            "slot_size": slot_size,
            "firmware_address": firmware_address,
            "family": family,
        }
        warn(self._native.export(path, options))

    def flash(
        self,
        device: str,
        *,
        trial: bool = False,
        baud: int | None = None,
        timeout: float | None = None,
    ) -> bool:
        """Uploads it to `device`, as `tinyvote flash` does, or raises `DeviceError`.

        Returns False if the device held it already.
        """
        options = {"trial": trial, "baud": baud, "timeout": timeout}
        return self._native.flash(device, options)


def load(path: Path) -> Model:
    """Reads a `.tvm` file, or gives the built-in "face" or "face-fast"."""
    return Model(_native.Model.load(path).file())
