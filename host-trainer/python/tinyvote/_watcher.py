"""Frames in order, to tracks, counts and events."""

import json
from collections.abc import Iterable

from numpy.typing import ArrayLike

from . import _native
from ._pictures import STEPS, Box, pixels

#: What a line of `tinyvote events` holds.
Event = dict[str, str | float]


def parsed(lines: Iterable[str]) -> list[Event]:
    return [json.loads(line) for line in lines]


class Watcher:
    """Does with frames what a camera device does. `Model.watcher` makes one."""

    def __init__(self, native: _native.Watcher, classes: list[str]) -> None:
        self._native = native
        self._classes = classes

    def watch(self, picture: ArrayLike) -> list[Event]:
        """Takes the next frame, as `Model.detect` does, and gives its events."""
        return parsed(self._native.watch(*pixels(picture)))

    @property
    def tracks(self) -> dict[int, Box]:
        """The objects in the last frame, by their ids."""
        return {
            it[0]: Box(*it[1:5], it[5] / STEPS, self._classes[it[6]])
            for it in self._native.tracks()
        }

    @property
    def counts(self) -> dict[str, tuple[int, int]]:
        """Each line's crossings forward and back, and each zone's entries and exits."""
        return {name: (forward, back) for name, forward, back in self._native.counts()}
