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


def statistic_rows(grid: Grid, kept: list[int], rows: Integers, stated: bool) -> np.ndarray:
    """A mask over `rows`: those named as a statistic, and outer ones that work out as one.

    Among rows that the user has `stated`, only totals are.
    """
    mask = np.zeros(len(rows), bool)
    for index in range(kept[0] + 1):
        labels = pd.Series(grid.column(index, rows), dtype="str")
        mask |= _named(labels, names.TOTAL if stated else names.STATISTIC)
    if stated or len(kept) == 1 or len(rows) > _MOST_SAMPLES:
        return mask
    for step in 1, -1:
        rest = np.flatnonzero(~mask)
        count = _outer_statistics(grid, kept[:_MOST_COLUMNS], rows[rest], step)
        mask[rest[::step][len(rest) - count :]] = True
    return mask


def _named(labels: pd.Series, pattern: str) -> np.ndarray:
    named: np.ndarray = labels.str.fullmatch(pattern, case=False).to_numpy()
    if not named.any() or 2 * named.sum() > len(labels):
        return np.zeros_like(named)
    others, recurs = labels[~named & (labels != "")], labels.duplicated(keep=False).to_numpy()
    # Among a few categories, such as low, average and high, a name that recurs is one more.
    # Among IDs it closes each group, and a Max in mid-table is somebody.
    of_groups = recurs if 2 * others.nunique() >= len(others) else np.zeros_like(recurs)
    lettered = named | labels.str.fullmatch(r"\d\d%").to_numpy()  # pandas names quartiles so
    outer = np.minimum.accumulate(lettered) | np.minimum.accumulate(lettered[::-1])[::-1]
    is_total = labels.str.fullmatch(names.TOTAL, case=False).to_numpy()
    return np.asarray(named & (of_groups | (outer & ~recurs) | is_total))


def _outer_statistics(grid: Grid, kept: list[int], rows: Integers, step: int) -> int:
    """How many of the last rows, or with a `step` of -1 the first, each sum up all the others."""
    columns: dict[int, Floats] = {}

    def is_statistic(row: Row, at: int, samples: int) -> bool:
        possible, chance, repeats = np.ones(1, bool), 1.0, np.ones(samples, bool)
        for index in kept:
            if index not in columns:
                columns[index] = rough_numbers(grid.column(index, rows))[::step]
            value, others = columns[index][at], columns[index][:samples]
            if np.isnan(value) or np.isnan(others).mean() > 0.5:
                continue
            decimals = len(row[index].replace(",", ".").partition(".")[2])
            rounding = 0.51 * 10.0**-decimals + 1e-9 * abs(value)
            distances = np.abs(np.fromiter(_statistics(others), float) - value)
            if not (possible := possible & (distances <= rounding)).any():
                return False
            near = np.abs(others - value) <= rounding
            chance, repeats = chance * (near.sum() + 1) / (samples + 1), repeats & near
        return chance < _BY_CHANCE and not repeats.any()

    outer = grid.rows(rows[::step][-_MOST_ROWS:])
    for count in range(min(_MOST_ROWS, len(rows) - _LEAST_SAMPLES), 0, -1):
        if all(is_statistic(outer[at], at, len(rows) - count) for at in range(-count, 0)):
            return count
    return 0


def _statistics(values: Floats) -> Iterator[float]:
    values = values[~np.isnan(values)]
    low, high, variance = values.min(), values.max(), values.var(ddof=1)
    yield from (low, high, high - low, values.sum(), values.mean())
    yield from np.quantile(values, [0.25, 0.5, 0.75])
    yield from (variance, np.sqrt(variance), np.sqrt(variance * (1 - 1 / len(values))))
