"""The record of finished trials: Parquet files that are only ever added, or merged and removed.

No part is replaced, so a reader holding one, as on Windows, blocks nothing. A trial may stand in
several parts after a crash or a retry; `index` picks one.
"""

import contextlib
import re
import time
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from swarmstudy.errors import UserError
from swarmstudy.files import replacing
from swarmstudy.manifest import Manifest
from swarmstudy.store import schema, verified

_NAME = re.compile(r"\d{20}-[0-9a-f]{8}-\d+\.parquet")
_MERGE_AT = 32
_FULL_BYTES = 64 << 20
_GROUP_BYTES = 8 << 20


def part_files(folder: Path) -> list[Path]:
    """Oldest first. A name is TIME-RANDOM-LEVEL, where the level counts the merges behind it."""
    return sorted(path for path in folder.glob("parts/*") if _NAME.fullmatch(path.name))


def append(folder: Path, table: pa.Table) -> None:
    _write(folder / "parts" / f"{time.time_ns():020d}-{uuid.uuid4().hex[:8]}-0.parquet", [table])
    level = 0
    while len(small := _small_parts(folder, level)) >= _MERGE_AT:
        level += 1
        merged = small[-1].with_name(
            f"{small[-1].name[:20]}-{uuid.uuid4().hex[:8]}-{level}.parquet"
        )
        _write(merged, (table for path in small for table in row_groups(path)))
        for path in small:
            with contextlib.suppress(PermissionError):
                path.unlink()


def row_groups(path: Path, columns: list[str] | None = None) -> Iterator[pa.Table]:
    with path.open("rb") as file:
        try:
            yield from verified.row_groups(file, columns)
        except MemoryError:
            raise
        except (pa.ArrowException, OSError, ValueError) as error:
            raise UserError(
                f"{path} is damaged ({error}). Move it away; a run then repeats its trials."
            ) from error


class Index:
    """Where each of a study's trials is stored, as of one moment.

    `part` and `row` are (distinct cells, splits × seeds), with -1 for a trial that is not stored.
    A trial that succeeded wins over its failures, and a later failure over an earlier one.
    """

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.ids = pd.Index(list(dict.fromkeys(manifest.cell_ids())))
        self.cells = self.ids.get_indexer(manifest.cell_ids())
        self.files = part_files(folder)
        shape = (len(self.ids), manifest.trials_a_cell)
        self.part, self.row = np.full(shape, -1, np.int32), np.zeros(shape, np.int32)
        self.ok = np.zeros(shape, bool)
        for number, path in enumerate(self.files):
            keys = pa.concat_tables(row_groups(path, schema.KEY.names)).to_pandas()
            cell = self.ids.get_indexer(keys["cell"])
            split, seed = keys["split"].to_numpy(), keys["seed"].to_numpy()
            belongs = (cell >= 0) & (split < manifest.splits) & (seed < manifest.seeds)
            for status in "failed", "ok":
                rows = np.flatnonzero(belongs & (keys["status"] == status).to_numpy())
                slots = cell[rows], split[rows] * manifest.seeds + seed[rows]
                fresh = ~self.ok[slots]
                slots = slots[0][fresh], slots[1][fresh]
                self.part[slots], self.row[slots], self.ok[slots] = (
                    number,
                    rows[fresh],
                    status == "ok",
                )

    def counts(self) -> dict[str, int]:
        done, stored = (int(mask.sum(1)[self.cells].sum()) for mask in (self.ok, self.part >= 0))
        return {"done": done, "failed": stored - done, "total": len(self.cells) * self.ok.shape[1]}

    def read(
        self, columns: list[str] | None, wanted: np.ndarray | None = None
    ) -> Iterator[tuple[np.ndarray, pa.Table]]:
        """Pieces of the stored trials, each with its rows' positions in the manifest's cells.

        `wanted` (cells, splits, seeds) narrows them. A trial shared by cells comes once for each.
        """
        part, row = self.part[self.cells], self.row[self.cells]
        if wanted is not None:
            part = np.where(wanted.reshape(part.shape), part, -1)
        for number in np.unique(part[part >= 0]):
            cells, slots = np.nonzero(part == number)
            order = row[cells, slots].argsort(kind="stable")
            cells, rows = cells[order], row[cells, slots][order]
            offset = 0
            for table in row_groups(self.files[number], columns):
                start, stop = rows.searchsorted([offset, offset + len(table)])
                if stop > start:
                    yield cells[start:stop], table.take(rows[start:stop] - offset)
                offset += len(table)


def _small_parts(folder: Path, level: int) -> list[Path]:
    same_level = (path for path in part_files(folder) if path.stem.endswith(f"-{level}"))
    return [path for path in same_level if path.stat().st_size < _FULL_BYTES]


def _write(path: Path, tables: Iterable[pa.Table]) -> None:
    words = [field.name for field in schema.RECORD if field.type == pa.string()]
    repeated = [*words, *(f"{name}.list.element" for name in schema.PREDICTIONS.names)]
    with (
        replacing(path) as file,
        pq.ParquetWriter(
            file,
            schema.RECORD,
            use_dictionary=repeated,
            write_statistics=False,
            write_page_checksum=True,
        ) as writer,
    ):
        waiting: list[pa.Table] = []
        for table in tables:
            waiting.append(table)
            if sum(piece.nbytes for piece in waiting) >= _GROUP_BYTES:
                _write_groups(writer, waiting)
        if waiting:
            _write_groups(writer, waiting)


def _write_groups(writer: pq.ParquetWriter, waiting: list[pa.Table]) -> None:
    table = pa.concat_tables(waiting)
    writer.write_table(table, row_group_size=max(1, 2 * _GROUP_BYTES * len(table) // table.nbytes))
    waiting.clear()
