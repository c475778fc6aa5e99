"""Whether a table's rows follow one another in time, and in which order."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from swarmbp.base import Floats, Integers
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.reading import names
from swarmstudy.data.reading.dates import looks_dated, read_dates
from swarmstudy.data.reading.table import Table, as_text
from swarmstudy.data.serial import neighbours_depend, window_direction

_MOST = 0.9
_LEAST_DATES = 3


@dataclass(frozen=True)
class Timeline:
    """`order` lists the rows, earliest first, by a `column` or (None) as windows of a series.

    Dates in no order that have no bearing on the rows, such as birthdays, are not `evident`.
    """

    order: Integers
    column: str | None
    evident: bool = True


def find_timeline(table: Table, data: Dataset) -> Timeline | None:
    """Rows from a test file are no part of it."""
    targets = {column.position for column in data.schema.targets}
    columns = [(table.name(at), c) for at, c in enumerate(table.columns) if at not in targets]
    rows, unordered = np.arange(data.pool), []
    for name, readings, is_date in _candidates(columns, data.pool):
        usable = [_ranks(times) for times in readings if times.nunique() >= _LEAST_DATES]
        # A time that is the only feature is the x of a curve to be fitted.
        if not usable or (not is_date and [each.name for each in data.schema.features] == [name]):
            continue
        times = max(usable, key=lambda times: abs(_direction(times)))
        direction = _direction(times)
        order = np.lexsort((rows if direction >= 0 else -rows, times))
        if abs(direction) >= 2 * _MOST - 1:
            return Timeline(order, name)
        if is_date:
            unordered.append((order, name))
    if direction := window_direction(data):
        return Timeline(rows[::direction], None)
    timelines = [Timeline(o, name, neighbours_depend(data.take(o))) for o, name in unordered]
    return max(timelines, key=lambda timeline: timeline.evident, default=None)


def _candidates(
    columns: list[tuple[str, pd.Series]], rows: int
) -> Iterator[tuple[str, list[pd.Series], bool]]:
    """A name, each way to read it as times, and whether it is surely no duration."""
    parts = {names.date_part(name): (name, column) for name, column in columns}
    if len(units := sorted(unit for unit in parts if unit is not None)) > 1 and units[0] < 2:
        times = sum(_numbers(parts[unit][1][:rows]) / 100**unit for unit in units)
        yield ", ".join(parts[unit][0] for unit in units), [times], True
    for name, column in columns:
        if looks_dated(column):
            yield name, read_dates(as_text(column[:rows])), True
        elif names.is_calendar(name):
            yield name, [_numbers(column[:rows])], True
        # A duration that was set to a few values is a factor of an experiment.
        elif names.is_clock(name) and (times := _numbers(column[:rows])).nunique() > _MOST * rows:
            yield name, [times], False


def _numbers(column: pd.Series) -> pd.Series:
    return pd.to_numeric(column, errors="coerce")


def _ranks(times: pd.Series) -> Floats:
    """An empty cell has the time of the one above it."""
    return np.asarray(times.rank(method="dense").ffill().bfill())


def _direction(times: Floats) -> float:
    """1 if every change is forwards, and -1 if every one is backwards."""
    steps = np.sign(np.diff(times))
    return float(steps.sum() / np.count_nonzero(steps))
