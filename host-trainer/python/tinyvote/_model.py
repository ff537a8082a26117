"""A model file, of any kind, and what can be done with it."""

import warnings
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, _table
from ._pictures import STEPS, Box, pixels
from ._watcher import Event, Watcher, parsed

Path = str | PathLike[str]
Format = Literal["bin", "hex", "uf2", "c", "rust"]

#: Named lines, zones or regions, each as four numbers.
Drawn = Mapping[str, tuple[int, int, int, int]]


class TinyvoteWarning(UserWarning):
    """What the command would print as a note or a warning."""


def warn(remarks: Iterable[str]) -> None:
    for remark in remarks:
        warnings.warn(remark, TinyvoteWarning, stacklevel=3)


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
        weighed = self._weigh(self._given(rows), 0)
        return np.array(self.classes)[weighed.classes], weighed.scores

    def _given(self, rows: ArrayLike) -> _table.Given:
        if self._native.takes_recordings():
            return _table.recordings(rows)
        return _table.columns(rows, _table.own_names(rows) or self.columns)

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
        options = {
            "threshold": threshold,
            "min_width": min_width,
            "max_width": max_width,
            "region": region,
            "max_boxes": max_boxes,
            "tilt": tilt,
        }
        boxes, dropped = self._native.detect(*pixels(picture), options)
        warn(["weaker boxes were dropped; raise max_boxes"] * dropped)
        classes = self.classes
        return [Box(*box[:4], box[4] / STEPS, classes[box[5]]) for box in boxes]

    def configure(
        self,
        *,
        threshold: float | None = None,
        lines: Drawn | None = None,
        zones: Drawn | None = None,
        regions: Drawn | None = None,
        frame: tuple[int, int] | None = None,
        skip_still: bool | None = None,
        needed: int | None = None,
        of: int | None = None,
        release: int | None = None,
        idle: str | None = None,
    ) -> "Model":
        """A model with these settings, which are those of `tinyvote configure`."""
        drawn = {"lines": lines, "zones": zones, "regions": regions}
        settings = {
            **{
                kind: list(each.items())
                for kind, each in drawn.items()
                if each is not None
            },
            "threshold": threshold,
            "frame": frame,
            "skip_still": skip_still,
            "needed": needed,
            "of": of,
            "release": release,
            "idle": idle,
        }
        return Model(self._native.configure(settings).file())

    def watcher(self, fps: float, **scan: object) -> Watcher:
        """Watches frames that come at `fps` a second. `scan` takes the options of `detect`."""
        if unknown := scan.keys() - (Model.detect.__kwdefaults__ or {}).keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        return Watcher(self._native.watcher(fps, scan), self.classes)

    def events(self, inputs: Any, fps: float | None = None) -> list[Event]:
        """What `tinyvote events` prints for some frames, some rows, or one recording.

        Frames need `fps`. Rows have times only with it.
        """
        if self._native.takes_frames():
            watcher = self.watcher(float("nan") if fps is None else fps)
            return [event for frame in inputs for event in watcher.watch(frame)]
        given = self._given([inputs] if self._native.takes_recordings() else inputs)
        lines, notes = self._native.events(given, fps)
        warn(notes)
        return parsed(lines)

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
