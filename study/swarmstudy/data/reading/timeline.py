"""Whether a table's rows follow one another in time, and in which order."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from swarmbp.base import Floats, Integers
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.reading import names
from swarmstudy.data.reading.cells import rough_numbers
from swarmstudy.data.reading.dates import (
    TIME_OF_DAY,
    YEARLESS,
    looks_dated,
    numbers_as_dates,
    read_dates,
)
from swarmstudy.data.reading.spacing import regularity
from swarmstudy.data.reading.table import Table, as_text
from swarmstudy.data.serial import neighbours_depend, window_direction

Kind = Literal["date", "clock", "cycle"]

_MOST = 0.9
_LEAST_DATES = 3
_UNITS = ("year", "month", "day", "hour")


@dataclass(frozen=True)
class Timeline:
    """`order` lists the rows, earliest first, by a `column` or (None) as windows of a series.

    Dates in no order that have no bearing on the rows, such as birthdays, are not `evident`.
    `stamps` are the rows' dates or numbers, as the file orders them; they come from the `sources`.
    """

    order: Integers
    column: str | None
    evident: bool = True
    stamps: pd.Series | None = None
    sources: tuple[int, ...] = ()


@dataclass(frozen=True)
class _Candidate:
    """Each way to read some columns as times.

    A clock may be a duration. A cycle lacks its year or day, so it tells only which way rows run.
    """

    sources: tuple[int, ...]
    readings: list[pd.Series]
    kind: Kind


def find_timeline(table: Table, data: Dataset) -> Timeline | None:
    """Rows from a test file are no part of it."""
    targets, unordered = [column.position for column in data.schema.targets], []
    features = tuple(column.position for column in data.schema.features)
    for timeline in timelines(table, targets, data.pool):
        # A time that is the only feature is the x of a curve to be fitted.
        if timeline.sources == features and names.is_clock(timeline.column or ""):
            continue
        if timeline.evident:
            return timeline
        unordered.append(timeline)
    if direction := window_direction(data):
        return Timeline(np.arange(data.pool)[::direction], None)
    judged = [replace(t, evident=neighbours_depend(data.take(t.order))) for t in unordered]
    return max(judged, key=lambda timeline: timeline.evident, default=None)


def timelines(table: Table, targets: Collection[int], count: int) -> Iterator[Timeline]:
    """Each order that the first `count` rows' dates or times give, the likeliest first."""
    columns = {
        at: column[:count]
        for at, column in enumerate(table.columns)
        if at not in targets and (names.tells_time(table.name(at)) or looks_dated(column))
    }
    rows = np.arange(count)
    for candidate in _candidates(table, columns):
        usable = [times for times in candidate.readings if times.nunique() >= _LEAST_DATES]
        if not usable:
            continue
        # Monthly dates run forwards too when their days are taken for months, but not evenly.
        stamps = max(usable, key=lambda t: (abs(_direction(_ranks(t))), regularity(t)))
        direction, name = _direction(_ranks(stamps)), ", ".join(map(table.name, candidate.sources))
        evident, forwards = abs(direction) >= 2 * _MOST - 1, rows if direction >= 0 else -rows
        if candidate.kind == "cycle":
            if evident:
                yield Timeline(forwards.argsort(), name, sources=candidate.sources)
        elif evident or candidate.kind == "date":
            order = np.lexsort((forwards, _ranks(stamps)))
            yield Timeline(order, name, evident, stamps, candidate.sources)


def _candidates(table: Table, columns: dict[int, pd.Series]) -> Iterator[_Candidate]:
    parts = {names.date_part(table.name(at)): at for at in columns}
    if len(units := sorted(unit for unit in parts if unit is not None)) > 1 and units[0] < 2:
        given = {_UNITS[unit]: rough_numbers(columns[parts[unit]]) for unit in units}
        whole = pd.DataFrame({"year": 2000, "month": 1, "day": 1} | given)  # a leap year
        stamps, sources = pd.to_datetime(whole, errors="coerce"), tuple(parts[u] for u in units)
        yield _Candidate(sources, [stamps], "cycle" if units[0] else "date")
    dated = [at for at, column in columns.items() if looks_dated(column)]
    times = {at: time for at in dated if (time := _time_of_day(columns[at])) is not None}
    hours = times | {
        parts[unit]: pd.to_timedelta(_numbers(columns[parts[unit]]), "h")
        for unit in {3} & set(parts)
    }
    for at, column in columns.items():
        name = table.name(at)
        if at in dated and at not in times:
            readings = read_dates(as_text(column))
            kind: Kind = "cycle" if as_text(column).str.match(YEARLESS).any() else "date"
            if hours and column.duplicated().any():
                other, time = next(iter(hours.items()))
                yield _Candidate((at, other), [day + time for day in readings], kind)
            yield _Candidate((at,), readings, kind)
        elif names.is_calendar(name):
            yield _Candidate((at,), [numbers_as_dates(_numbers(column))], "date")
        # A duration that was set to a few values is a factor of an experiment.
        elif names.is_clock(name) and _numbers(column).nunique() > _MOST * len(column):
            yield _Candidate((at,), [_numbers(column)], "clock")
    for at, time in times.items():
        yield _Candidate((at,), [time.dt.total_seconds()], "cycle")


def _time_of_day(column: pd.Series) -> pd.Series | None:
    text = as_text(column)
    if text.str.fullmatch(TIME_OF_DAY, case=False).mean() < _MOST:
        return None
    codes, written = pd.factorize(text)
    times = pd.to_datetime(
        written.str.replace(r"^24:", "0:", regex=True), format="mixed", errors="coerce"
    )
    since_midnight = (
        times - times.normalize() + pd.to_timedelta(written.str.startswith("24:") * 1, "D")
    )
    return pd.Series(since_midnight[codes])


def _numbers(column: pd.Series) -> pd.Series:
    return pd.Series(rough_numbers(column))


def _ranks(times: pd.Series) -> Floats:
    """An empty cell has the time of the one above it."""
    return np.asarray(times.rank(method="dense").ffill().bfill())


def _direction(times: Floats) -> float:
    """1 if every change is forwards, and -1 if every one is backwards."""
    steps = np.sign(np.diff(times))
    return float(steps.sum() / np.count_nonzero(steps))
