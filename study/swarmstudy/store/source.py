"""What a study was run from, which tells an edited study from another of the same name."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from swarmstudy.errors import listing


@dataclass(frozen=True)
class Origin:
    """A study file, or the files of one table. `detail` holds what else tells it apart."""

    files: tuple[str, ...]
    detail: str = ""

    @classmethod
    def of(cls, paths: Iterable[Path], detail: str = "") -> "Origin":
        return cls(tuple(map(os.path.realpath, paths)), detail)

    def moved(self, then: str, now: str) -> "Origin":
        """Where the files lie if they moved with a folder that was at `then`."""
        if then == now:
            return self
        try:
            ways = [os.path.relpath(file, then) for file in self.files]
        except ValueError:  # on another Windows drive
            return self
        return Origin(tuple(os.path.normpath(Path(now, way)) for way in ways), self.detail)


# One origin; but a study given as a dict has no file, and is known by any of its datasets.
Source = list[Origin]


def describe(source: Source) -> str:
    return listing(name for origin in source for name in origin.files) or "a study given in Python"
