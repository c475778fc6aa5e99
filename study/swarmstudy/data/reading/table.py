"""A table, with its cells still as they were written."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from swarmbp.base import Integers
from swarmstudy.data.reading.ranges import OPEN_END, as_ranges, within
from swarmstudy.errors import UserError, listing, unknown

INDEX = "the index"


@dataclass(frozen=True, eq=False)
class Origin:
    """Where some columns' cells lie: for each row, its index into `files` and its number there.

    `offset` counts the positions taken by the files that were put to the left of these.
    """

    files: list[str]
    file_of_row: Integers
    lines: Integers
    offset: int = 0

    @classmethod
    def of(cls, file: str, lines: Integers) -> "Origin":
        return cls([file], np.zeros_like(lines), lines)


@dataclass(frozen=True, eq=False)
class Table:
    """Each column is a Series of trimmed text, or of numbers where the format has them.

    Each has a name or "", a position in its file (from 0, blank columns counted) and an origin.
    One that was a whole file, sheet or variable has that name among the `aliases`. `targets`,
    `categorical`, `set_aside` (with reasons) and `decimal` are what the files themselves declare.
    `headings` stand over several columns. The data begins in `first_line`, whichever rows are read.
    """

    columns: list[pd.Series]
    names: list[str]
    positions: list[int]
    origins: list[Origin]
    targets: tuple[int, ...] = ()
    categorical: frozenset[int] = frozenset()
    set_aside: dict[int, str] = field(default_factory=dict)
    decimal: str | None = None
    aliases: dict[int, str] = field(default_factory=dict)
    first_line: int = 1
    in_columns: bool = False
    headings: list[tuple[str, list[int]]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, file: str, columns: list[pd.Series], names: list[str], lines: Integers) -> "Table":
        origins = [Origin.of(file, lines)] * len(columns)
        return cls(columns, names or [""] * len(columns), list(range(len(columns))), origins)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def file(self) -> str:
        return self.origins[0].files[0]

    @property
    def lines(self) -> Integers:
        return self.origins[0].lines

    @cached_property
    def first_text(self) -> pd.Series:
        """The text cells of the first rows and columns, which show how numbers are written."""
        heads = [c.head(200) for c in self.columns[:100] if not holds_numbers(c)]
        return pd.concat(heads or [pd.Series([], dtype="str")], ignore_index=True)

    @cached_property
    def has_commas(self) -> bool:
        return bool(self.first_text.str.contains(",", regex=False).any())

    def name(self, column: int) -> str:
        unnamed = f"column {self.positions[column] + 1}"
        return self.names[column] or self.aliases.get(column, unnamed)

    def where(self, row: int, column: int) -> str:
        origin, named = self.origins[column], self.names[column] and f" ('{self.names[column]}')"
        file, own = origin.files[origin.file_of_row[row]], self.positions[column] - origin.offset
        return f"{file}, row {origin.lines[row]}, column {own + 1}{named}"

    def find(self, wanted: Iterable[str | int], option: str) -> list[int]:
        """Columns by name or, failing that, by their positions in the file, counted from 1."""
        return list(dict.fromkeys(index for each in wanted for index in self._find(each, option)))

    def _find(self, wanted: str | int, option: str) -> list[int]:
        positions = np.array(self.positions) + 1
        name = wanted.strip() if isinstance(wanted, str) else None
        titles = [*enumerate(self.names), *self.aliases.items()]
        matches = [index for index, title in titles if title and title == name]
        if len(matches) > 1:
            raise UserError(
                f"{option}: columns {listing(positions[matches])} are all '{wanted}'; give a"
                " position."
            )
        if matches:
            return matches
        ranges, last = as_ranges(wanted), positions.max()
        if not ranges or any(r.start > last or last < r[-1] < OPEN_END - 1 for r in ranges):
            allowed = [f"positions from 1 to {last}", *filter(None, self.names)]
            raise unknown(f"{option} column", str(wanted), allowed)
        found = [np.flatnonzero(within(positions, [each])).tolist() for each in ranges]
        if not all(found):
            raise UserError(f"{option}: column {wanted} of {self.file} is blank, or holds notes.")
        return [index for indices in found for index in indices]

    def rows(self, kept: Integers) -> "Table":
        if np.array_equal(kept, np.arange(len(self))):
            return self
        taken = {
            origin: replace(origin, file_of_row=origin.file_of_row[kept], lines=origin.lines[kept])
            for origin in set(self.origins)
        }
        return replace(
            self,
            columns=[pd.Series(column.array.take(kept)) for column in self.columns],
            origins=[taken[origin] for origin in self.origins],
        )


def holds_numbers(column: pd.Series) -> bool:
    return column.dtype.kind in "fiu"


def as_text(column: pd.Series) -> pd.Series:
    """Numbers as a person would write them: 1, not 1.0."""
    if not holds_numbers(column):
        return column
    return column.astype("str").fillna("").str.removesuffix(".0")
