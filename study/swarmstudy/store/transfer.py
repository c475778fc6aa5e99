"""Carrying a folder's record to another machine, as a zip archive."""

import zipfile
from pathlib import Path

from swarmstudy.store import layout, parts
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.index import TRIAL, Index
from swarmstudy.store.manifest import Manifest


def pack(folder: ResultsFolder, archive: Path) -> None:
    packed: set[Path] = set()
    with zipfile.ZipFile(archive, "w") as bundle:
        for name in layout.MANIFEST, layout.LEDGER:
            if (folder.path / name).exists():
                bundle.write(folder.path / name, name)
        vanished = True
        while vanished:  # the run may merge parts meanwhile; the merged one is then taken too
            vanished = False
            for path in set(parts.part_files(folder.path)) - packed:
                try:
                    bundle.writestr(f"{layout.PARTS}/{path.name}", path.read_bytes())
                    packed.add(path)
                except FileNotFoundError:
                    vanished = True


def unpack(archive: Path, path: Path) -> ResultsFolder:
    with zipfile.ZipFile(archive) as bundle:
        bundle.extractall(path)
    return ResultsFolder(path)


def copy_trials(source: ResultsFolder, folder: ResultsFolder, manifest: Manifest) -> None:
    """Add the trials that a claimed `folder` lacks, and the successes of those that failed."""
    theirs, ours = Index(source.path, manifest), Index(folder.path, manifest)
    both = theirs.stored.merge(ours.stored, how="left", on=TRIAL, suffixes=("", "_here"))
    new = both[both["ok_here"].isna() | (both["ok"] & both["ok_here"].eq(False))]
    if len(new):
        folder.ledger.discard()
    for _, table in theirs.read(parts.columns_of(theirs.files), new[TRIAL]):
        if len(table):
            parts.append(folder.path, table)
