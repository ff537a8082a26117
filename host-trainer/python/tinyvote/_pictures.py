"""Pictures as arrays, and what is found in them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

#: A score's integer counts this many steps to one unit of log-odds.
STEPS = 4096


class Box(NamedTuple):
    """An object that a detector found. `score` is the log-odds that it is real."""

    x: int
    y: int
    width: int
    height: int
    score: float
    label: str


def pixels(picture: ArrayLike) -> tuple[bytes, tuple[int, int, bool]]:
    """The bytes of a `uint8` picture, its width and height, and whether it is RGB."""
    array = np.asarray(picture)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    shaped = array.ndim >= 2 and array.shape[2:] in [(), (3,)]
    if array.dtype != np.uint8 or not shaped or max(array.shape) > 0xFFFF:
        raise ValueError(
            "expected uint8 pixels as (height, width) or (height, width, 3), "
            f"not {array.dtype} as {array.shape}"
        )
    return array.tobytes(), (array.shape[1], array.shape[0], array.ndim == 3)
