"""Pictures in memory as the files that the trainer reads, which it opens again for each size it tries."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ._pictures import pixels

#: No system has a folder with one of these in its name.
_RESERVED = set('/\\:*?"<>|')


class Pictures(tuple[Any, ...]):
    """Some pictures, each an array, a Pillow image or the path of a file."""

    @classmethod
    def of(cls, given: Any) -> "Pictures":
        if isinstance(given, str | PathLike) or not isinstance(given, Iterable):
            raise TypeError("expected a list of pictures")
        if pictures := cls(given):
            return pictures
        raise ValueError("there is no picture")


@contextmanager
def temporary() -> Iterator[Path]:
    # An interrupted fit may still have a file open, which Windows will not remove.
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        yield Path(name)


def save(picture: Any, folder: Path, number: int) -> Path:
    """Writes `picture` without loss, under a name that sorts by its `number`."""
    path = folder / f"{number:09}"
    folder.mkdir(exist_ok=True)
    if isinstance(picture, str | PathLike):
        return Path(shutil.copyfile(picture, path.with_suffix(Path(picture).suffix)))
    values, (width, height, colour) = pixels(picture)
    kind, path = (
        (6, path.with_suffix(".ppm")) if colour else (5, path.with_suffix(".pgm"))
    )
    path.write_bytes(f"P{kind} {width} {height} 255\n".encode() + values)
    return path


@contextmanager
def listed(pictures: Pictures) -> Iterator[list[Path]]:
    """A file for each of `pictures`."""
    with temporary() as folder:
        yield [save(one, folder, number) for number, one in enumerate(pictures)]


@contextmanager
def by_class(pictures: Pictures, labels: Sequence[str]) -> Iterator[Path]:
    """A folder with a subfolder for each label."""
    for label in set(labels):
        if _RESERVED & set(label) or label.startswith("."):
            raise ValueError(
                f"a picture's label must be a name for a folder, unlike {label!r}"
            )
    with temporary() as folder:
        for number, (one, label) in enumerate(zip(pictures, labels, strict=True)):
            save(one, folder / label, number)
        yield folder
