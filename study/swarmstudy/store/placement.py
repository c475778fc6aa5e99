"""The folder that a study gets when the user names none."""

import re
from itertools import chain, islice
from pathlib import Path

from swarmstudy.errors import UserError
from swarmstudy.files import LONGEST_NAME, numbered_names, safe_name
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.location import Location, is_taken
from swarmstudy.store.manifest import DatasetEntry, Manifest
from swarmstudy.store.parts import part_files
from swarmstudy.store.source import Source

RESULTS = Path("results")


def default_folder(root: Location, name: str, manifest: Manifest, source: Source) -> Location:
    """Of NAME, NAME-2, NAME-3 … the one that this study has, or else the first that is free."""
    name = safe_name(name)
    stem = name[: LONGEST_NAME - 5]  # with its number it must still be a safe name
    suffixes = (path.name[len(stem) :] for path in root.glob(f"{stem}-*"))
    numbers = sorted(int(suffix[1:]) for suffix in suffixes if re.fullmatch("-[0-9]+", suffix))
    for folder in root / name, *(root / f"{stem}-{number}" for number in numbers):
        if _continues(ResultsFolder(folder), manifest, source):
            return folder
    names = chain([name], islice(numbered_names(stem), 1, None))
    return next(filter(_is_free, (root / each for each in names)))


def _continues(folder: ResultsFolder, manifest: Manifest, source: Source) -> bool:
    """Where no source was noted, a folder is judged by what it holds."""
    if (same := folder.ledger.came_from(source)) is not None:
        return same
    if not folder.ledger.marks_folder():
        return False
    if folder.read(manifest, lambda index: len(index.stored)):
        return True
    if not folder.holds_study():
        return not part_files(folder.path)
    return _is_same_study(folder.manifest(), manifest)


def _is_same_study(stored: Manifest, planned: Manifest) -> bool:
    methods = [[variant.method for variant in each.variants] for each in (stored, planned)]
    return (
        methods[0] == methods[1]
        and len(stored.datasets) == len(planned.datasets)
        and all(map(_is_same_data, stored.datasets, planned.datasets))
    )


def _is_same_data(stored: DatasetEntry, planned: DatasetEntry) -> bool:
    paths = stored.options.get("path", [])
    same_files = stored.options == planned.options and any(Path(p).is_absolute() for p in paths)
    return same_files or stored.digest == planned.digest


def _is_free(folder: Location) -> bool:
    if not is_taken(folder):
        return True
    try:
        ResultsFolder(folder).check()
    except UserError:
        return False
    return folder.is_dir() and not ResultsFolder(folder).ledger.marks_folder()
