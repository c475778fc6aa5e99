"""Whether a table's rows follow one another in time, and in which order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from swarmbp.base import Floats, Integers
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.reading.spacing import regularity
from swarmstudy.data.reading.stamps import Stamps, find_stamps
from swarmstudy.data.reading.table import Table
from swarmstudy.data.serial import neighbours_depend, window_direction

_MOST = 0.9
_LEAST_DATES = 3


@dataclass(frozen=True)
class Timeline:
    """`order` lists the rows, earliest first, by a `column` or (None) as windows of a series.

    Dates in no order that have no bearing on the rows, such as birthdays, are not `evident`.
    `stamps` are the rows' dates or numbers, as the file orders them; they come from the `sources`.
    Unless it `is_calendar`, the column may hold durations.
    """

    order: Integers
    column: str | None
    evident: bool = True
    stamps: pd.Series | None = None
    sources: tuple[int, ...] = ()
    is_calendar: bool = True


def find_timeline(table: Table, data: Dataset) -> Timeline | None:
    """Rows from a test file are no part of it."""
    targets, unordered = [column.position for column in data.schema.targets], []
    features = tuple(column.position for column in data.schema.features)
    for timeline in timelines(table, find_stamps(table, targets, data.pool)):
        # A time that is the only feature is the x of a curve to be fitted.
        if timeline.sources == features and not timeline.is_calendar:
            continue
        if timeline.evident:
            return timeline
        unordered.append(timeline)
    if direction := window_direction(data):
        return Timeline(np.arange(data.pool)[::direction], None)
    judged = [replace(t, evident=neighbours_depend(data.take(t.order))) for t in unordered]
    return max(judged, key=lambda timeline: timeline.evident, default=None)


def timelines(table: Table, candidates: Iterable[Stamps]) -> Iterator[Timeline]:
    """The order that each gives, if it gives one."""
    for candidate in candidates:
        usable = [times for times in candidate.readings if times.nunique() >= _LEAST_DATES]
        if not usable:
            continue
        # Monthly dates run forwards too when their days are taken for months, but not evenly.
        stamps = max(usable, key=lambda t: (abs(_direction(_ranks(t))), regularity(t)))
        direction, name = _direction(_ranks(stamps)), ", ".join(map(table.name, candidate.sources))
        rows = np.arange(len(stamps))
        evident, forwards = abs(direction) >= 2 * _MOST - 1, rows if direction >= 0 else -rows
        if candidate.kind == "cycle":
            if evident:
                yield Timeline(forwards.argsort(), name, sources=candidate.sources)
        elif evident or candidate.kind == "date":
            order = np.lexsort((forwards, _ranks(stamps)))
            yield Timeline(
                order, name, evident, stamps, candidate.sources, candidate.kind == "date"
            )


def _ranks(times: pd.Series) -> Floats:
    """An empty cell has the time of the one above it."""
    return np.asarray(times.rank(method="dense").ffill().bfill())


def _direction(times: Floats) -> float:
    """1 if every change is forwards, and -1 if every one is backwards."""
    steps = np.sign(np.diff(times))
    return float(steps.sum() / np.count_nonzero(steps))
