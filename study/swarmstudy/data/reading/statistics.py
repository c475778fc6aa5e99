"""Rows that sum a table up, such as its maxima or means, and so are no samples."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from swarmbp.base import Floats, Integers
from swarmstudy.data.reading import names
from swarmstudy.data.reading.cells import rough_numbers
from swarmstudy.data.reading.grid import Grid, Row

_MOST_ROWS, _LEAST_SAMPLES, _MOST_COLUMNS = 10, 5, 20
# Past this, tables are not summed up by hand, and a row or two would not move a score.
_MOST_SAMPLES = 50_000
_BY_CHANCE = 1e-3


def statistic_rows(grid: Grid, kept: list[int], rows: Integers) -> np.ndarray:
    """A mask over `rows`: those named as a statistic, and closing ones that work out as one."""
    mask = np.zeros(len(rows), bool)
    for index in range(kept[0] + 1):
        labels = pd.Series(grid.column(index, rows), dtype="str")
        if (named := labels.str.fullmatch(names.STATISTIC, case=False).to_numpy()).any():
            # Among a few categories, such as low, average and high, it is one more.
            others = labels[~named & (labels != "")]
            among_categories = 2 * others.nunique() < len(others) or 2 * named.sum() > len(rows)
            unique = ~labels.duplicated(keep=False).to_numpy()
            closing = np.arange(len(rows)) >= len(rows) - _MOST_ROWS
            mask |= named & unique & closing if among_categories else named
    rest = np.flatnonzero(~mask)
    mask[rest[len(rest) - _closing_statistics(grid, kept[:_MOST_COLUMNS], rows[rest]) :]] = True
    return mask


def _closing_statistics(grid: Grid, kept: list[int], rows: Integers) -> int:
    """How many of the last rows each hold one statistic of all the rows above them."""
    columns: dict[int, Floats] = {}

    def is_statistic(row: Row, at: int, samples: int) -> bool:
        possible, chance, repeats = np.ones(1, bool), 1.0, np.ones(samples, bool)
        for index in kept:
            if index not in columns:
                columns[index] = rough_numbers(grid.column(index, rows))
            value, above = columns[index][at], columns[index][:samples]
            if np.isnan(value) or np.isnan(above).mean() > 0.5:
                continue
            decimals = len(row[index].replace(",", ".").partition(".")[2])
            rounding = 0.51 * 10.0**-decimals + 1e-9 * abs(value)
            possible = possible & (
                np.abs(np.fromiter(_statistics(above), float) - value) <= rounding
            )
            if not possible.any():
                return False
            near = np.abs(above - value) <= rounding
            chance, repeats = chance * (near.sum() + 1) / (samples + 1), repeats & near
        return chance < _BY_CHANCE and not repeats.any() and len(kept) > 1

    if len(rows) > _MOST_SAMPLES:
        return 0
    last = grid.rows(rows[-_MOST_ROWS:])
    for count in range(min(_MOST_ROWS, len(rows) - _LEAST_SAMPLES), 0, -1):
        if all(is_statistic(last[at], at, len(rows) - count) for at in range(-count, 0)):
            return count
    return 0


def _statistics(values: Floats) -> Iterator[float]:
    values = values[~np.isnan(values)]
    low, high, variance = values.min(), values.max(), values.var(ddof=1)
    yield from (low, high, high - low, values.sum(), values.mean())
    yield from np.quantile(values, [0.25, 0.5, 0.75])
    yield from (variance, np.sqrt(variance), np.sqrt(variance * (1 - 1 / len(values))))
