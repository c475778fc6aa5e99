"""What a study was run from, which tells an edited study from another of the same name."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from swarmstudy.errors import listing


@dataclass(frozen=True)
class Origin:
    """A study file, or the files of one table. `detail` holds what else tells it apart.

    The study's relative paths count from `base`.
    """

    files: tuple[str, ...]
    detail: str = ""
    base: str = field(default="", compare=False)

    @classmethod
    def of(cls, paths: Iterable[Path], base: Path, detail: str = "") -> "Origin":
        return cls(tuple(map(os.path.realpath, paths)), detail, os.path.realpath(base))

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Origin":
        return cls(tuple(content["files"]), content["detail"], content.get("base", ""))

    def moved(self, then: str, now: str) -> "Origin":
        return Origin(tuple(moved(file, then, now) for file in self.files), self.detail)


def moved(path: str, then: str, now: str) -> str:
    """Where a file lies if it moved with a folder that was at `then`."""
    if then == now or not (then and now):
        return path
    try:
        return os.path.normpath(Path(now, os.path.relpath(path, then)))
    except ValueError:  # on another Windows drive
        return path


# One origin; but a study given as a dict has no file, and is known by any of its datasets.
Source = list[Origin]


def describe(source: Source) -> str:
    return listing(name for origin in source for name in origin.files) or "a study given in Python"
