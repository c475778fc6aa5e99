"""A table's other columns -> features, or the reasons why they are none."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from swarmbp.base import Floats
from swarmstudy import limits
from swarmstudy.data.dataset import Column
from swarmstudy.data.reading.categories import find_categories
from swarmstudy.data.reading.cells import numbers
from swarmstudy.data.reading.columns import DATES, is_categorical, reason_to_ignore
from swarmstudy.data.reading.dates import looks_dated
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.reading.table import Table
from swarmstudy.errors import UserError

_LONG = 20_000


@dataclass(frozen=True)
class Features:
    """`values` (rows, columns) are as in `Dataset`. `dropped` has reasons, by the table's index."""

    columns: list[Column]
    values: Floats
    dropped: dict[int, str]

    def without(self, reasons: dict[int, str]) -> "Features":
        kept = [at for at, column in enumerate(self.columns) if column.position not in reasons]
        values = self.values if len(kept) == len(self.columns) else self.values[:, kept]
        columns = [self.columns[at] for at in kept]
        return replace(self, columns=columns, values=values, dropped=self.dropped | reasons)


def read_features(table: Table, free: list[int], kept: set[int], options: DataOptions) -> Features:
    """`kept` columns are used whatever they look like."""
    asked = set(table.find(options.categorical, "categorical"))
    lines, dropped = np.empty((len(free), len(table))), {}
    columns: list[Column] = []
    for index, (values, words) in zip(free, _numbers(table, free, options.decimal), strict=True):
        if index not in kept:
            if reason := table.set_aside.get(index) or reason_to_ignore(
                table, index, values, words
            ):
                dropped[index] = reason
                continue
        elif index not in asked and words.any() and looks_dated(table.columns[index]):
            raise UserError(
                f"'{table.name(index)}' holds {DATES}, which are no feature. To make each a"
                " category, give --categorical."
            )
        levels = None
        declared = index in asked or index in table.categorical
        if declared or is_categorical(table, index, values, words):
            values, levels = find_categories(table.columns[index], values)
            if len(levels) > limits.CATEGORIES:
                raise UserError(
                    f"'{table.name(index)}' has {len(levels):,} categories; the limit is"
                    f" {limits.CATEGORIES}. Leave it out with --ignore."
                )
        lines[len(columns)] = values
        columns.append(Column(table.name(index), index, levels))
    return Features(columns, np.ascontiguousarray(lines[: len(columns)].T), dropped)


def _numbers(
    table: Table, free: list[int], decimal: str | None
) -> Iterator[tuple[Floats, np.ndarray]]:
    """Arrow parses outside Python's lock, so long columns gain from threads."""
    parse = partial(numbers, table, decimal=decimal)
    if len(table) < _LONG:
        yield from map(parse, free)
        return
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        yield from pool.map(parse, free)
