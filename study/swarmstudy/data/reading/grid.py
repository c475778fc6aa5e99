"""The cells of a sheet or text file, before it is known where the table lies."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swarmbp.base import Integers
from swarmstudy import limits
from swarmstudy.errors import UserError

Row = list[str]

_CHUNK_CELLS = 500_000
_LINES = pa.large_list(pa.large_string())


@dataclass(frozen=True, eq=False)
class Grid:
    """`cells` are trimmed texts, line after line; `lengths` count those of each line.

    A line is a row, or a column if the grid is `transposed`.
    """

    cells: pa.Array
    lengths: Integers
    transposed: bool = False

    @classmethod
    def of(cls, file: str, lines: Iterable[Sequence[str]]) -> "Grid":
        lines, size, count, width = iter(lines), 100, 0, 1
        chunks = [pa.array([], _LINES)]
        while chunk := list(islice(lines, size)):
            count, width = count + len(chunk), max(width, *map(len, chunk))
            check_cells(file, count * width)
            chunks.append(pa.array(chunk, _LINES))
            size = max(1, _CHUNK_CELLS // width)
        lists = pa.concat_arrays(chunks)
        lengths = pc.list_value_length(lists).to_numpy()
        return cls(pc.utf8_trim_whitespace(lists.flatten()), lengths)

    def turned(self) -> "Grid":
        return replace(self, transposed=not self.transposed)

    @property
    def shape(self) -> tuple[int, int]:
        lines, longest = len(self.lengths), int(self.lengths.max(initial=0))
        return (longest, lines) if self.transposed else (lines, longest)

    @cached_property
    def row_lengths(self) -> Integers:
        return np.full(*self.shape) if self.transposed else self.lengths

    @cached_property
    def filled(self) -> np.ndarray:
        """A mask (rows, columns) of the cells that are not empty."""
        filled = np.arange(self.lengths.max(initial=0)) < self.lengths[:, None]
        written = pc.not_equal(self.cells, "").to_numpy(zero_copy_only=False)
        np.place(filled, filled.copy(), written)
        return filled.T if self.transposed else filled

    def filled_in(self, rows: Integers) -> np.ndarray:
        """`rows` must rise, here and in `column`."""
        return self.filled[rows[0] : rows[-1] + 1] if _in_one_piece(rows) else self.filled[rows]

    def column(self, index: int, rows: Integers) -> pa.Array:
        if self.transposed and _in_one_piece(rows) and rows[-1] < self.lengths[index]:
            return self.cells.slice(self._starts[index] + rows[0], len(rows))
        return self._take(rows, np.full(len(rows), index))

    def rows(self, rows: Integers) -> list[Row]:
        width = self.shape[1]
        cells = self._take(np.repeat(rows, width), np.tile(np.arange(width), len(rows))).to_pylist()
        return [cells[start : start + width] for start in range(0, len(cells), width)]

    @cached_property
    def _starts(self) -> Integers:
        return np.asarray(self.lengths.cumsum() - self.lengths)

    def _take(self, rows: Integers, columns: Integers) -> pa.Array:
        lines, places = (columns, rows) if self.transposed else (rows, columns)
        lacking = places >= self.lengths[lines]
        return self.cells.take(pa.array(self._starts[lines] + places, mask=lacking)).fill_null("")


def _in_one_piece(rows: Integers) -> bool:
    return bool(len(rows) and rows[-1] - rows[0] == len(rows) - 1)


def check_size(file: str, rows: int, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise UserError(
            f"{file} has {columns:,} columns; the limit is {limits.COLUMNS:,}. If each is a"
            " sample, give --samples columns."
        )
    check_cells(file, rows * columns)


def check_cells(file: str, cells: int) -> None:
    if cells > limits.TABLE_CELLS:
        raise UserError(f"{file} has more cells than the limit of {limits.TABLE_CELLS:,}.")
