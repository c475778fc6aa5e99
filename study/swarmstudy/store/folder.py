"""Claiming a results folder, and its `study.json`."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from swarmstudy import files
from swarmstudy.errors import UserError, from_system
from swarmstudy.manifest import FORMAT_VERSION, Manifest
from swarmstudy.source import Source, describe
from swarmstudy.store.ledger import PLACES, Ledger
from swarmstudy.store.parts import Index, part_files
from swarmstudy.store.schema import TABLE_FILES

_DERIVED = (*TABLE_FILES, "report.html")
_RECORD_AND_FOLDERS = ("study.json", "parts", "figures", "tables", ".lock")

Result = TypeVar("Result")


class FolderInUseError(UserError):
    """Another run holds the folder."""


def check_folder(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse a folder in which a run would write over an input, or over someone else's file."""
    ledger = Ledger(folder)
    if not ledger.marks_folder():
        ledger.refuse_foreign(*_RECORD_AND_FOLDERS)
    elif (folder / "study.json").exists():
        read_manifest(folder)
    names = ["study.json", *_DERIVED, *ledger.read().written]
    replaceable = [*(folder / name for name in names), *part_files(folder)]
    for path in inputs:
        if files.is_among(path, replaceable):
            raise UserError(
                f"The study reads {path}, which a run into {folder} would replace."
                " Choose another --out."
            )
    ledger.refuse_foreign(*_DERIVED)


@contextmanager
def claim(ledger: Ledger, source: Source, inputs: Iterable[Path] = ()) -> Iterator[None]:
    """Hold the folder for writing. The system releases the lock however the process ends.

    An empty `source` leaves the folder with the one that it has.
    """
    folder = ledger.folder
    check_folder(folder, inputs)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise from_system(error, f"The folder {folder} cannot be made") from error
    with ledger.editing():  # the mark comes first, so that no crash leaves a folder without it
        pass
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise FolderInUseError(
            f"{folder} is in use by another run. Wait, or choose another --out."
        ) from None
    try:
        (folder / "parts").mkdir(exist_ok=True)
        for place in *PLACES, "parts/":
            files.remove_unfinished(folder / place)
        if source:
            _note_source(ledger, source)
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


def write_manifest(ledger: Ledger, manifest: Manifest) -> None:
    """Files that were derived for another version of the study go first, so none can mislead."""
    path, content = ledger.folder / "study.json", manifest.model_dump_json(indent=1).encode()
    if not path.exists() or path.read_bytes() != content:
        ledger.discard()
        files.write(path, content)


def leave_study_file(ledger: Ledger, content: bytes) -> Path:
    """A file that the user may have edited is never replaced."""
    for name in files.numbered_names("study", ".toml"):
        path = ledger.folder / name
        if not os.path.lexists(path) or (path.is_file() and path.read_bytes() == content):
            break
    with ledger.editing() as entries:
        entries.study_files = sorted({*entries.study_files, path.name})
    if not path.exists():
        files.write(path, content)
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


def _note_source(ledger: Ledger, source: Source) -> None:
    with ledger.editing() as entries:
        if ledger.came_from(source) is False:
            ledger.say(
                f"{ledger.folder} held the results of {describe(entries.source)}. Its trials stay"
                " stored; run it into this folder again to have its tables back."
            )
        entries.source, entries.location = source, os.path.realpath(ledger.folder)
