"""The columns that tell a row's time, alone or together, and the ways to read them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from swarmstudy.data.reading import names
from swarmstudy.data.reading.cells import rough_numbers
from swarmstudy.data.reading.dates import (
    MONTHS,
    date_text,
    excel_dates,
    is_yearless,
    read_dates,
    time_of_day,
)
from swarmstudy.data.reading.table import Table, as_text

Kind = Literal["date", "clock", "cycle"]

_UNITS = ("year", "quarter", "month", "day", "hour")
_DISTINCT = 0.9


@dataclass(frozen=True)
class Stamps:
    """Each way to read the `sources` as times.

    A clock may be a duration. A cycle lacks its year or day, so it tells only which way rows run.
    """

    sources: tuple[int, ...]
    readings: list[pd.Series]
    kind: Kind


def find_stamps(table: Table, targets: Collection[int], count: int) -> Iterator[Stamps]:
    """Of the first `count` rows, the likeliest first."""
    free = [at for at in range(len(table.columns)) if at not in targets]
    texts = {at: date_text(table.name(at), table.columns[at]) for at in free}
    dated = {at: text[:count] for at, text in texts.items() if text is not None}
    others = {
        at: table.columns[at][:count]
        for at in free
        if at not in dated and (names.tells_time(table.name(at)) or _counts_years(table, at))
    }
    parts = {names.date_part(table.name(at)): at for at in sorted([*dated, *others])}
    yield from _from_parts(table, {unit: parts[unit] for unit in _UNITS if unit in parts}, count)
    times = {at: time for at, text in dated.items() if (time := time_of_day(text)) is not None}
    hours = dict(times)
    if parts.get("hour") in others:
        hours[parts["hour"]] = pd.to_timedelta(_part(others[parts["hour"]]), "h")
    for at in sorted(dated.keys() - times.keys()):
        readings = read_dates(dated[at])
        kind: Kind = "cycle" if is_yearless(dated[at]) else "date"
        for other, time in hours.items() if dated[at].duplicated().any() else []:
            yield Stamps((at, other), [day.ffill() + time for day in readings], kind)
        yield Stamps((at,), readings, kind)
    for at, column in others.items():
        numbers = pd.Series(rough_numbers(column))
        if names.is_calendar(table.name(at)) or _counts_years(table, at):
            yield Stamps((at,), [excel_dates(numbers)], "date")
        # A duration that was set to a few values is a factor of an experiment.
        elif numbers.nunique() > _DISTINCT * count:
            yield Stamps((at,), [numbers], "clock")
    for at, time in times.items():
        yield Stamps((at,), [time.dt.total_seconds()], "cycle")


def _from_parts(table: Table, parts: dict[str, int], count: int) -> Iterator[Stamps]:
    """A year or month may be written only where it changes."""
    if len(parts) < 2 or not {"year", "month"} & set(parts):
        return
    given = {unit: _part(table.columns[at][:count]).ffill() for unit, at in parts.items()}
    if "quarter" in given:
        given.setdefault("month", 3 * given.pop("quarter") - 2)
    whole = pd.DataFrame({"year": 2000, "month": 1, "day": 1} | given)  # a leap year
    stamps = pd.to_datetime(whole, errors="coerce")
    yield Stamps(tuple(parts.values()), [stamps], "date" if "year" in parts else "cycle")


def _part(column: pd.Series) -> pd.Series:
    """The number in 12, 12月, Dec, Q4 or 第四季度."""
    text = as_text(column).str.lower()
    for number, word in [*enumerate(MONTHS, start=1), *enumerate("一二三四", start=1)]:
        text = text.str.replace(f"^第?{word}.*", str(number), regex=True)
    return pd.Series(rough_numbers(text.str.replace(r"^\D*(\d+).*", r"\1", regex=True)))


def _counts_years(table: Table, index: int) -> bool:
    """One year after another, whatever the column is called."""
    column = table.columns[index]
    if not str(column.array[0]).startswith(("19", "20")):
        return False
    years = rough_numbers(column)
    steps = set(np.diff(years).tolist())
    return bool(steps in ({1}, {-1}) and years.min() >= 1900 and years.max() < 2100)
