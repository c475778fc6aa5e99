"""A series' model on a user's table: a prediction for each row, or the rows that come next."""

import numpy as np
import pandas as pd

from swarmbp.base import Floats
from swarmstudy import limits
from swarmstudy.data.dataset import Window
from swarmstudy.data.reading.spacing import continued
from swarmstudy.data.reading.timeline import Timeline
from swarmstudy.data.windows import anchors, carried_forward, windows
from swarmstudy.errors import UserError, listing
from swarmstudy.models.doubts import NO_WINDOW
from swarmstudy.models.predictor import Predictor


def hindcast(model: Predictor, window: Window, cells: Floats, timeline: Timeline) -> pd.DataFrame:
    """For each row, in the table's order, what was forecast for it `horizon` rows earlier."""
    series, first = cells[timeline.order], window.lags + window.horizon - 1
    _check_length(len(series), first + 1)
    features = windows(series[: -window.horizon], window.lags)
    rows = timeline.order[first:]
    _, last_known = anchors(model.schema)
    usable = ~np.isnan(features[:, last_known]).any(1)
    answer = model.answers(features[usable]).set_axis(rows[usable]).reindex(range(len(cells)))
    return answer.fillna({"warning": NO_WINDOW})


def forecast(
    model: Predictor, window: Window, cells: Floats, timeline: Timeline, steps: int
) -> pd.DataFrame:
    """The `steps` rows after the last known target. Past the horizon, forecasts stand in for it.

    Rows without a target at the table's end supply the other columns' future values.
    """
    if not 1 <= steps <= limits.FORECAST_STEPS:
        raise UserError(f"'steps' must be from 1 to {limits.FORECAST_STEPS:,}.")
    series, targets = cells[timeline.order], model.schema.outputs
    end = int(np.flatnonzero(np.r_[True, ~np.isnan(series[:, :targets]).all(1)])[-1])
    lags, horizon = window.lags, window.horizon
    _check_length(end - int(np.isnan(series[:, :targets]).any(1).argmin()), lags + horizon - 1)
    supplied = int(np.cumprod(~np.isnan(series[end:, targets:]).all(1)).sum())
    if len(window.columns) > targets and steps > horizon + supplied:
        others = listing(column.name for column in window.columns[targets:])
        raise UserError(
            f"The model also uses {others}, whose future is unknown, so it reaches only step"
            f" {horizon + supplied}. Add rows that give their values and no target, or fit a model"
            f" with --horizon {steps}, or one that has them in --ignore."
        )
    beyond = np.full((max(0, end + steps - len(series)), series.shape[1]), np.nan)
    series = carried_forward(np.vstack([series, beyond]))[end - lags - horizon + 1 : end + steps]
    for start in range(0, steps, horizon):
        count = min(horizon, steps - start)
        features = windows(series[start : start + count + lags - 1], lags)
        series[start + lags + horizon - 1 :][:count, :targets] = model.values(features)
    answer = model.answers(windows(series[:-horizon], lags))
    answer.insert(0, "step", np.arange(1, steps + 1))
    if timeline.stamps is not None and timeline.column is not None:
        stamps = timeline.stamps.iloc[timeline.order]
        title = timeline.column + ("_input" if timeline.column in answer else "")
        answer.insert(0, title, _next_stamps(stamps, end, steps))
    return answer


def _next_stamps(stamps: pd.Series, end: int, steps: int) -> pd.Series:
    """Those that the table gives after its `end`, and then more at the usual step."""
    dated = np.flatnonzero(stamps.notna())
    known, undated = stamps.iloc[dated], max(0, end - 1 - dated[-1])
    later = pd.concat([known[dated >= end], continued(known, steps + undated)[undated:]])
    return later.iloc[:steps].reset_index(drop=True)


def _check_length(rows: int, needed: int) -> None:
    if rows < needed:
        raise UserError(f"The model needs {needed} rows of the series at least; there are {rows}.")
