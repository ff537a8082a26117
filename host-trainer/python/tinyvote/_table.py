"""Arrays and data frames as the columns and recordings that the trainer reads."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

Column = tuple[str, bytes | list[str]]
Recording = tuple[list[str], int, bytes]
Given = list[Column] | list[Recording] | list[Path]


def is_frame(table: object) -> bool:
    """Whether it is a pandas frame, without importing pandas."""
    return hasattr(table, "iloc") and hasattr(table, "columns")


def own_names(table: Any) -> list[str] | None:
    """A frame's column names, unless they are only numbers."""
    named = is_frame(table) and all(isinstance(name, str) for name in table.columns)
    return list(table.columns) if named else None


def columns(table: Any, names: Sequence[str]) -> list[Column]:
    """The columns of a frame or of a two-dimensional array, under these `names`."""
    if not is_frame(table):
        table = np.asarray(table, dtype=np.float64)
    if table.ndim != 2 or table.shape[1] != len(names):
        raise ValueError(f"expected rows of {len(names)} columns, not {table.shape}")
    if not is_frame(table):
        return [(name, cells.tobytes()) for name, cells in zip(names, table.T)]
    return [(name, _cells(table.iloc[:, at])) for at, name in enumerate(names)]


def recordings(given: Any, ignored: Sequence[str] = ()) -> list[Recording]:
    """Each recording: an array of samples, or an array or frame with a column for each channel."""
    found = []
    for one in [given] if is_frame(given) else given:
        if ignored:
            if absent := set(ignored) - set(own_names(one) or []):
                raise ValueError(
                    f"a recording has no channel {min(absent)!r} to ignore"
                )
            one = one.drop(columns=list(ignored))
        values = np.asarray(one, dtype=np.float32)
        if values.ndim not in (1, 2):
            raise ValueError(
                f"expected a list of recordings, each a row a sample, and one has the shape {values.shape}"
            )
        channels = values.shape[1] if values.ndim == 2 else 1
        found.append((own_names(one) or [], channels, values.tobytes()))
    if not found:
        raise ValueError("there is no recording")
    return found


def _cells(series: Any) -> bytes | list[str]:
    if series.dtype.kind in "iuf":
        return bytes(series.to_numpy(dtype=np.float64, na_value=np.nan).tobytes())
    return ["" if gone else str(cell) for cell, gone in zip(series, series.isna())]


def unmarked(table: list[Column], markers: Sequence[str]) -> list[Column]:
    """`table` with an empty cell for each text that is one of `markers`."""
    return [
        (
            name,
            cells
            if isinstance(cells, bytes)
            else ["" if it.strip() in markers else it for it in cells],
        )
        for name, cells in table
    ]
