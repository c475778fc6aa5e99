"""The usual step between a series' stamps, its gaps, and the stamps that would come next.

Stamps are dates or numbers, in order unless a function says otherwise.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from swarmbp.base import Floats
from swarmstudy.errors import UserError

_DAY = pd.Timedelta(days=1)
_WEEKS_OF_WORKDAYS = 10


@dataclass(frozen=True)
class _Scale:
    """`ticks` count seconds, workdays, months or plain units. `after` goes on from the last."""

    ticks: Floats
    after: Callable[[Floats], pd.Series]

    @property
    def step(self) -> float:
        steps = np.diff(self.ticks).round(9)
        values, counts = np.unique(steps[steps > 0], return_counts=True)
        return float(values[counts.argmax()]) if len(values) else 1.0


def steps_between(stamps: pd.Series) -> Floats:
    """From each stamp to the next, in usual steps."""
    scale = _scale(stamps)
    return np.diff(scale.ticks) / scale.step


def steps_evenly(values: Floats) -> bool:
    return bool(
        len(values) > 2
        and values[1] != values[0]
        and np.allclose(np.diff(values), values[1] - values[0])
    )


def regularity(stamps: pd.Series) -> float:
    """The share of steps that are usual, for stamps in any order."""
    return float(
        np.isclose(steps_between(stamps.dropna().drop_duplicates().sort_values()), 1).mean()
    )


def continued(stamps: pd.Series, count: int) -> pd.Series:
    scale = _scale(stamps)
    try:
        return scale.after(scale.step * np.arange(1, count + 1))
    except (ValueError, OverflowError):
        raise UserError(f"{count:,} steps lead past the end of the calendar.") from None


def written(stamps: pd.Series) -> list[str]:
    """As briefly as all of them allow."""
    if stamps.dtype.kind == "M":
        return list(stamps.astype("str").fillna(""))
    return ["" if np.isnan(stamp) else f"{stamp:.12g}" for stamp in stamps]


def _scale(stamps: pd.Series) -> _Scale:
    last = stamps.iloc[-1]
    if stamps.dtype.kind != "M":
        return _Scale(stamps.to_numpy(), lambda ticks: pd.Series(last + ticks))
    seconds = (stamps - last).dt.total_seconds().to_numpy()
    in_seconds = _Scale(seconds, lambda ticks: pd.Series(last + pd.to_timedelta(ticks, "s")))
    usual = pd.Timedelta(seconds=in_seconds.step)
    if usual >= 28 * _DAY and (stamps.dt.day.nunique() <= 4 or usual.days % 7):
        months = (12 * stamps.dt.year + stamps.dt.month).to_numpy(float)
        at_end = stamps.dt.is_month_end.all()
        offset = pd.offsets.MonthEnd if at_end else lambda n: pd.DateOffset(months=n)
        return _Scale(months, lambda ticks: pd.Series([last + offset(int(n)) for n in ticks]))
    if usual == _DAY and len(stamps) >= _WEEKS_OF_WORKDAYS and (stamps.dt.day_of_week < 5).all():
        days = stamps.to_numpy("datetime64[D]")
        workdays = np.busday_count(days[0], days).astype(float)
        return _Scale(workdays, lambda t: pd.Series([last + pd.offsets.BDay(int(n)) for n in t]))
    return in_seconds
