"""The record of finished trials: Parquet files that are only ever added, or merged and removed.

No part is replaced, so a reader holding one, as on Windows, blocks nothing. A trial may stand in
several parts after a crash or a retry; the index picks one. Parts of different releases may differ
in their columns, and a column that a part lacks is null there.
"""

import contextlib
import re
import time
import uuid
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from swarmstudy.store import layout, schema, verified
from swarmstudy.store.location import Location, each, replacing

_NAME = re.compile(r"\d{20}-[0-9a-f]{8}-\d+\.parquet")
_MERGE_AT = 32
_FULL_BYTES = 64 << 20
_GROUP_BYTES = 8 << 20


def part_files(folder: Location) -> list[Location]:
    """Oldest first. A name is TIME-RANDOM-LEVEL, where the level counts the merges behind it."""
    paths = (path for path in folder.glob(f"{layout.PARTS}/*") if _NAME.fullmatch(path.name))
    return sorted(paths, key=lambda path: path.name)


def append(folder: Location, table: pa.Table) -> None:
    _write(_new_part(folder, f"{time.time_ns():020d}", 0), table.schema, [table])
    # In a bucket another writer may merge the same parts. Each removes only what it has rewritten.
    with contextlib.suppress(FileNotFoundError):
        _merge(folder)


def columns_of(paths: list[Location]) -> pa.Schema:
    """Ours, and any that a later release wrote there."""
    return pa.unify_schemas([schema.RECORD, *each(_columns, paths)])


def row_groups(path: Location, columns: pa.Schema = schema.RECORD) -> Iterator[pa.Table]:
    with verified.opened(path) as parquet:
        for table in verified.row_groups(parquet, columns.names):
            if table.schema != columns:
                table = pa.concat_tables([columns.empty_table(), table], promote_options="default")
            yield table


def encode(file: BinaryIO, columns: pa.Schema, tables: Iterable[pa.Table]) -> None:
    words = [field.name for field in columns if field.type == pa.string()]
    lists = "row", "truth", "prediction", "spent", *schema.TRAINING_FIT.names
    repeated = [*words, *(f"{name}.list.element" for name in lists)]
    options = {"use_dictionary": repeated, "write_statistics": False, "write_page_checksum": True}
    stamped = columns.with_metadata(schema.STAMP)
    with pq.ParquetWriter(file, stamped, **options) as writer:
        waiting: list[pa.Table] = []
        for table in tables:
            waiting.append(table)
            if sum(piece.nbytes for piece in waiting) >= _GROUP_BYTES:
                _write_groups(writer, waiting)
        if waiting:
            _write_groups(writer, waiting)


def _merge(folder: Location) -> None:
    level = 0
    while len(small := _small_parts(folder, level)) >= _MERGE_AT:
        level += 1
        columns = columns_of(small)
        tables = (table for path in small for table in row_groups(path, columns))
        _write(_new_part(folder, small[-1].name[:20], level), columns, tables)
        each(_remove, small)


def _remove(path: Location) -> None:
    with contextlib.suppress(PermissionError):
        path.unlink(missing_ok=True)


def _columns(path: Location) -> pa.Schema:
    with verified.opened(path) as parquet:
        return parquet.schema_arrow


def _new_part(folder: Location, nanoseconds: str, level: int) -> Location:
    return folder / layout.PARTS / f"{nanoseconds}-{uuid.uuid4().hex[:8]}-{level}.parquet"


def _small_parts(folder: Location, level: int) -> list[Location]:
    same_level = (path for path in part_files(folder) if path.stem.endswith(f"-{level}"))
    return [path for path in same_level if path.stat().st_size < _FULL_BYTES]


def _write(path: Location, columns: pa.Schema, tables: Iterable[pa.Table]) -> None:
    with replacing(path) as file:
        encode(file, columns, tables)


def _write_groups(writer: pq.ParquetWriter, waiting: list[pa.Table]) -> None:
    table = pa.concat_tables(waiting)
    writer.write_table(table, row_group_size=max(1, 2 * _GROUP_BYTES * len(table) // table.nbytes))
    waiting.clear()
