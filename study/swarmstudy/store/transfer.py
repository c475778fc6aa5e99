"""Carrying a folder's record to another machine, as a zip archive."""

import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa

from swarmstudy.store import layout, parts, sweeps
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
    better = both["ok_here"].eq(False) | (both["whole"] & both["whole_here"].eq(False))
    new = both[both["ok_here"].isna() | (both["ok"] & better)]
    if len(new):
        folder.ledger.discard()
    for _, table in theirs.read(parts.columns_of(theirs.files), new[TRIAL]):
        if len(table):
            parts.append(folder.path, table)
    if len(entries := _new_entries(theirs, ours)):
        folder.ledger.discard()
        parts.append(folder.path, entries)


def _new_entries(theirs: Index, ours: Index) -> pa.Table:
    """What their sweeps have stored, and ours have not."""
    entries = pa.concat_tables(sweeps.stored_entries(theirs.files, parts.columns_of(theirs.files)))
    present = pa.concat_tables(sweeps.stored_entries(ours.files))
    keys = [*sweeps.PLACE, "status", "point"]
    there, here = (pd.MultiIndex.from_frame(t.select(keys).to_pandas()) for t in (entries, present))
    return entries.filter(pa.array(~there.isin(here), pa.bool_()))
