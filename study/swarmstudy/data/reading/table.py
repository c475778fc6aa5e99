"""A file's table, with its cells still as they were written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from swarmbp.base import Integers
from swarmstudy import limits
from swarmstudy.errors import UserError, listing, unknown

_CHUNK_CELLS = 500_000


@dataclass(frozen=True)
class Table:
    """Each column is a Series of trimmed text, or of numbers where the format has them.

    `places` (rows, 2) holds each row's index into `files` and its row number there, for messages.
    `targets`, `categorical` and `decimal` are what the format itself declares.
    """

    columns: list[pd.Series]
    names: list[str] | None
    files: list[str]
    places: Integers
    targets: tuple[int, ...] = ()
    categorical: frozenset[int] = frozenset()
    decimal: str | None = None
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.places)

    def name(self, column: int) -> str:
        return (self.names and self.names[column]) or f"column {column + 1}"

    def where(self, row: int, column: int) -> str:
        file, line = self.places[row]
        named = f" ('{self.name(column)}')" if self.names and self.names[column] else ""
        return f"{self.files[file]}, row {line}, column {column + 1}{named}"

    def find(self, wanted: str | int, option: str) -> int:
        """A column by name or, failing that, by its position counted from 1."""
        matches = [i for i, name in enumerate(self.names or []) if name == str(wanted).strip()]
        if len(matches) > 1 and isinstance(wanted, str):
            positions = listing(i + 1 for i in matches)
            raise UserError(f"{option}: columns {positions} are all '{wanted}'; give a position.")
        if matches and isinstance(wanted, str):
            return matches[0]
        if str(wanted).isdecimal() and 1 <= int(wanted) <= len(self.columns):
            return int(wanted) - 1
        positions = f"a position from 1 to {len(self.columns)}"
        raise unknown(f"{option} column", str(wanted), [positions, *(self.names or [])])

    def rows(self, kept: Integers) -> "Table":
        if len(kept) == len(self):
            return self
        columns = [column.iloc[kept].reset_index(drop=True) for column in self.columns]
        return replace(self, columns=columns, places=self.places[kept])


def places_of(lines: Integers) -> Integers:
    return np.column_stack([np.zeros_like(lines), lines])


def check_size(file: str, rows: int, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise UserError(f"{file} has {columns:,} columns; the limit is {limits.COLUMNS:,}.")
    if rows * columns > limits.TABLE_CELLS:
        raise UserError(f"{file} has more cells than the limit of {limits.TABLE_CELLS:,}.")


def text_columns(file: str, rows: Iterable[Sequence[str]]) -> tuple[list[pd.Series], Integers]:
    """Ragged rows -> padded columns in Arrow's compact form, and each row's own length."""
    rows, size = iter(rows), 100
    chunks: list[list[pa.Array]] = []
    lengths: list[int] = []
    width = 0
    while chunk := list(islice(rows, size)):
        lengths += map(len, chunk)
        width = max(width, *lengths[-len(chunk) :], 1)
        check_size(file, len(lengths), width)
        cells = list(zip_longest(*chunk, fillvalue="")) or [("",) * len(chunk)]
        chunks.append([pc.utf8_trim_whitespace(pa.array(c, pa.large_string())) for c in cells])
        size = max(1, _CHUNK_CELLS // width)
    for arrays in chunks:
        arrays += [pa.array([""] * len(arrays[0]), pa.large_string())] * (width - len(arrays))
    columns = [
        pd.Series(pa.chunked_array(parts), dtype="str") for parts in zip(*chunks, strict=True)
    ]
    return columns, np.array(lengths)


def as_text(column: pd.Series) -> pd.Series:
    """Numbers as a person would write them: 1, not 1.0."""
    if column.dtype.kind not in "fiu":
        return column
    return column.astype("str").fillna("").str.removesuffix(".0")


def stack(tables: list[Table]) -> Table:
    """One table under another; columns are matched by name where both have names."""
    first = tables[0]
    if len(tables) == 1:
        return first
    names = next((table.names for table in tables if table.names), None)
    aligned = []
    for table in tables:
        mismatch = f"{table.files[0]} cannot be stacked with {first.files[0]}"
        if len(table.columns) != len(first.columns):
            raise UserError(f"{mismatch}: {len(table.columns)} columns, not {len(first.columns)}.")
        if names is None or table.names in (None, names):
            aligned.append(table.columns)
        elif table.names and sorted(table.names) == sorted(set(names)):
            aligned.append([table.columns[table.names.index(name)] for name in names])
        else:
            odd = listing(sorted(set(names) ^ set(table.names or [])))
            raise UserError(f"{mismatch}: the column names differ ({odd}).")
    columns = []
    for parts in zip(*aligned, strict=True):
        mixed = len({part.dtype.kind in "fiu" for part in parts}) > 1
        columns.append(pd.concat(map(as_text, parts) if mixed else parts, ignore_index=True))
    places = [table.places + np.array([number, 0]) for number, table in enumerate(tables)]
    return replace(
        first,
        columns=columns,
        names=names,
        files=[table.files[0] for table in tables],
        places=np.concatenate(places),
        notes=[note for table in tables for note in table.notes],
    )
