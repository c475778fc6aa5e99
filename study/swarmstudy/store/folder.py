"""Claiming a results folder, and its `study.json`."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from swarmstudy import files
from swarmstudy.errors import UserError
from swarmstudy.manifest import FORMAT_VERSION, Manifest
from swarmstudy.store.parts import Index

TABLES = (
    "trials",
    "curves",
    "predictions",
    "summary",
    "comparisons",
    "controls",
    "selection",
    "ranks",
)
_DERIVED = (*(f"{name}.parquet" for name in TABLES), "report.html")
_OURS = (*_DERIVED, "study.json", "parts", "figures", "tables")

Result = TypeVar("Result")


class FolderInUseError(UserError):
    """Another run holds the folder."""


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Hold the folder for writing. The system releases the lock however the process ends."""
    if not (folder / ".lock").exists() and not (folder / "parts").is_dir():
        for name in _OURS:
            if (folder / name).exists():
                raise UserError(
                    f"{folder} holds a '{name}' that is not a study's. Choose another --out."
                )
    try:
        (folder / "parts").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"The folder {folder} cannot be made: {error.strerror}.") from error
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise FolderInUseError(
            f"{folder} is in use by another run. Wait, or choose another --out."
        ) from None
    try:
        for place in "", "parts/", "figures/", "tables/":
            for leftover in folder.glob(f"{place}{files.TEMPORARY_PREFIX}*"):
                leftover.unlink()
        yield
    finally:
        lock.release()


def read_manifest(folder: Path) -> Manifest:
    path = folder / "study.json"
    try:
        content = json.loads(path.read_bytes())
        if content["format_version"] <= FORMAT_VERSION:
            return Manifest.model_validate(content)
    except (FileNotFoundError, NotADirectoryError):
        raise UserError(f"{folder} holds no study: it has no study.json.") from None
    except (ValueError, KeyError, TypeError):
        raise UserError(
            f"{path} is damaged. Delete it and run the study again; no trial is lost."
        ) from None
    raise UserError(f"{folder} was written by a newer swarmstudy. Upgrade to open it.")


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Tables that were derived for another version of the study go first, so none can mislead."""
    path, content = folder / "study.json", manifest.model_dump_json(indent=1).encode()
    if path.exists():
        if path.read_bytes() == content:
            return
        read_manifest(folder)
    for name in _DERIVED:
        (folder / name).unlink(missing_ok=True)
    files.write(path, content)


def leave_study_file(folder: Path, text: str) -> Path:
    """A file that the user may have edited is never replaced."""
    path, number = folder / "study.toml", 1
    while path.exists() and path.read_bytes() != text.encode():
        number += 1
        path = folder / f"study-{number}.toml"
    files.write(path, text.encode())
    return path


def consistently(folder: Path, manifest: Manifest, read: Callable[[Index], Result]) -> Result:
    """Read while a run may be merging parts: start over if one disappears."""
    for _ in range(10):
        try:
            return read(Index(folder, manifest))
        except FileNotFoundError:
            continue
    return read(Index(folder, manifest))


def status(folder: Path) -> dict[str, int]:
    return consistently(folder, read_manifest(folder), Index.counts)
