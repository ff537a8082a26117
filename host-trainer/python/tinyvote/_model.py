"""A model file, of any kind, and what can be done with it."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _files, _native, _table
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


class Windows(NamedTuple):
    """For each window of a recording: its first sample, and a device's answer.

    A model of a number has `values` and no classes; any other has NaN there.
    """

    starts: NDArray[np.int32]
    classes: NDArray[np.str_]
    scores: NDArray[np.float64]
    values: NDArray[np.float64]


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

    def predict(self, rows: Any) -> tuple[NDArray[np.str_], NDArray[np.float64]]:
        """The class and score of each row, as `tinyvote predict` and a device give them.

        A frame's columns are found by name, and an array's by their order. A model of a signal
        takes a list of recordings, and answers each by the vote of its windows. One of pictures takes
        a list of arrays, Pillow images or paths.
        """
        if self._native.task() == "number":
            raise ValueError("this model gives a number; use Regressor.load")
        with self._given(rows) as given:
            weighed = self._weigh(given, 0)
        return np.array(self.classes)[weighed.classes], weighed.scores

    def windows(self, recording: ArrayLike) -> Windows:
        """The answer for each window of one recording, as `tinyvote predict --windows` gives it."""
        if not self._native.takes_recordings():
            raise ValueError("only a model of a signal has windows")
        words, notes = self._native.windows(_table.recordings([recording]))
        warn(notes)
        starts, classes, scores, values = (
            np.frombuffer(words, np.int32).reshape(-1, 4).T
        )
        names = (
            [""] * len(self.classes)
            if self._native.task() == "number"
            else self.classes
        )
        numbers = values.view(np.float32).astype(np.float64)
        return Windows(
            starts, np.array(names or [""])[classes], scores / STEPS, numbers
        )

    @contextmanager
    def _given(self, rows: Any) -> Iterator[_table.Given]:
        if self._native.takes_pictures():
            with _files.listed(_files.Pictures.of(rows)) as files:
                yield files
        elif self._native.takes_recordings():
            yield _table.recordings(rows)
        else:
            yield _table.columns(rows, _table.own_names(rows) or self.columns)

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
        hop: int | None = None,
        smooth: int | None = None,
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
            "hop": hop,
            "smooth": smooth,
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
        is_signal = self._native.takes_recordings()
        with self._given([inputs] if is_signal else inputs) as given:
            lines, notes = self._native.events(given, fps)
        warn(notes)
        return parsed(lines)

    def sign(self, key: Path, release: int = 0) -> "Model":
        """This model with the signature of the secret `key`, as `tinyvote sign` makes it."""
        return Model(self._native.sign(key, {"release": release}).file())

    def verify(self, public_key: Path) -> int:
        """Its release number. Raises `ValueError` unless it is signed with this key's secret half."""
        return self._native.verify(public_key)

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
        key: Path | None = None,
        public_key: Path | None = None,
        baud: int | None = None,
        timeout: float | None = None,
    ) -> bool:
        """Uploads it to `device`, as `tinyvote flash` does, or raises `DeviceError`.

        Returns False if the device held it already.
        """
        options: dict[str, object] = {"trial": trial, "baud": baud, "timeout": timeout}
        keys = {"key": key, "public_key": public_key}
        return self._native.flash(device, options | keys)


def load(path: Path) -> Model:
    """Reads a `.tvm` file, or gives the built-in "face" or "face-fast"."""
    return Model(_native.Model.load(path).file())


def held(
    device: str,
    *,
    key: Path | None = None,
    public_key: Path | None = None,
    baud: int | None = None,
    timeout: float | None = None,
) -> Model:
    """The model that `device` runs. A locked one needs its secret `key`."""
    options = {"key": key, "public_key": public_key, "baud": baud, "timeout": timeout}
    return Model(_native.held(device, options).file())


def keygen(path: Path) -> bytes:
    """Writes a secret key to `path` and its public half to `path`.pub, as `tinyvote keygen` does.

    Neither file may exist. Returns the public key's 32 bytes, for firmware.
    """
    return _native.keygen(path)
