"""The folder that a study gets when the user names none."""

import os
import re
from itertools import chain, islice
from pathlib import Path

from swarmstudy.errors import UserError
from swarmstudy.files import LONGEST_NAME, numbered_names, safe_name
from swarmstudy.manifest import DatasetEntry, Manifest
from swarmstudy.source import Source
from swarmstudy.store.folder import check_folder, consistently, read_manifest
from swarmstudy.store.ledger import Ledger
from swarmstudy.store.parts import part_files

RESULTS = Path("results")


def default_folder(root: Path, name: str, manifest: Manifest, source: Source) -> Path:
    """Of NAME, NAME-2, NAME-3 … the one that this study has, or else the first that is free."""
    name = safe_name(name)
    stem = name[: LONGEST_NAME - 5]  # with its number it must still be a safe name
    suffixes = (path.name[len(stem) :] for path in root.glob(f"{stem}-*"))
    numbers = sorted(int(suffix[1:]) for suffix in suffixes if re.fullmatch("-[0-9]+", suffix))
    for folder in root / name, *(root / f"{stem}-{number}" for number in numbers):
        if _continues(folder, manifest, source):
            return folder
    names = chain([name], islice(numbered_names(stem), 1, None))
    return next(filter(_is_free, (root / each for each in names)))


def _continues(folder: Path, manifest: Manifest, source: Source) -> bool:
    """Where no source was noted, a folder is judged by what it holds."""
    ledger = Ledger(folder)
    if (same := ledger.came_from(source)) is not None:
        return same
    if not ledger.marks_folder():
        return False
    if consistently(folder, manifest, lambda index: bool((index.part >= 0).any())):
        return True
    if not (folder / "study.json").exists():
        return not part_files(folder)
    return _is_same_study(read_manifest(folder), manifest)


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


def _is_free(folder: Path) -> bool:
    if not os.path.lexists(folder):
        return True
    try:
        check_folder(folder, [])
    except UserError:
        return False
    return folder.is_dir() and not Ledger(folder).marks_folder()
