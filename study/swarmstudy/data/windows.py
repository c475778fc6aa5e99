"""A series -> windows of its past, each with the value that follows."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from swarmbp.base import Floats, Integers
from swarmstudy.data.dataset import Column, Dataset, Schema, Window

_LEAST_LAGS, _MOST_LAGS, _MOST_TERMS, _MOST_ROWS = 3, 200, 400, 5000
_ROWS_A_TERM = 4


def lagged_columns(window: Window) -> tuple[Column, ...]:
    """Each is named by how many rows before the target it lies."""
    distances = range(window.horizon + window.lags - 1, window.horizon - 1, -1)
    return tuple(
        Column(f"{column.name} (t-{distance})", column.position, column.categories)
        for column in window.columns
        for distance in distances
    )


def windows(series: Floats, lags: int) -> Floats:
    """Series (rows, columns) -> features (rows − lags + 1, columns × lags), one a last row."""
    views = sliding_window_view(carried_forward(series), lags, axis=0)
    return np.asarray(views.reshape(len(views), -1))


def carried_forward(series: Floats) -> Floats:
    """A missing cell has the last value before it. Interpolation would look ahead."""
    rows = np.where(np.isnan(series), 0, np.arange(len(series))[:, None])
    return np.take_along_axis(series, np.maximum.accumulate(rows), axis=0)


def anchors(schema: Schema | None) -> tuple[Integers, Integers]:
    """For each feature and each target, the feature that holds its column's last known value.

    That is -1 for categories. Both are empty unless the schema is a series'.
    """
    if schema is None or schema.window is None:
        return np.empty(0, np.intp), np.empty(0, np.intp)
    lags, columns = schema.window.lags, schema.window.columns
    last = np.arange(1, len(columns) + 1) * lags - 1
    measured = [column.categories is None for column in columns]
    return np.where(measured, last, -1).repeat(lags), last[: len(schema.targets)]


def differenced(features: Floats, anchor: Integers) -> Floats:
    """Each value less its anchor, which takes out any trend. The anchors stay as they are."""
    if not len(anchor):
        return features
    moved = (anchor >= 0) & (anchor != np.arange(len(anchor)))
    return np.where(moved, features - features[:, anchor], features)


def changes(data: Dataset) -> Dataset:
    """A series as forecasts see it: without its level, whose wandering is no drift."""
    anchor, target_anchor = anchors(data.schema)
    features = differenced(data.features, anchor)
    features[:, anchor[anchor >= 0]] = 0
    return replace(data, features=features, truth=data.truth - data.features[:, target_anchor])


def choose_lags(series: Floats, targets: int, horizon: int) -> int:
    """The order of the best linear forecast of a target, from its own past or from all columns.

    `series` (rows, columns) is measured, and begins with the targets.
    """
    series = carried_forward(series)[-_MOST_ROWS:]
    orders = [_best_order(series[:, [at]], 0, horizon) for at in range(targets)]
    if series.shape[1] > 1:
        orders += [_best_order(series, at, horizon) for at in range(targets)]
    return min(max(_LEAST_LAGS, *orders), max(1, len(series) // _ROWS_A_TERM))


def _best_order(series: Floats, target: int, horizon: int) -> int:
    """By Akaike's criterion, corrected for few rows (Hurvich and Tsai, 1989)."""
    rows, columns = series.shape
    most = min(_MOST_LAGS, min(_MOST_TERMS, (rows - horizon) // _ROWS_A_TERM) // columns)
    if most < 2:
        return 1
    series = series - np.nan_to_num(series[-1])
    series = np.nan_to_num(series) / np.abs(np.nan_to_num(series)).max(0).clip(1e-300)
    past = sliding_window_view(series[:-horizon], most, axis=0)[:, :, ::-1]
    answers = series[most + horizon - 1 :, target]
    count = len(answers)
    terms = np.c_[np.ones(count), past.swapaxes(1, 2).reshape(count, -1), answers]
    # With the nearest lags first, one factorisation gives the residuals of every order.
    residuals = (np.asarray(np.linalg.qr(terms, mode="r"))[::-1, -1] ** 2).cumsum()[::-1]
    sizes = 1 + columns * np.arange(1, most + 1)
    variances = residuals[sizes] / count + 1e-12 * answers.var() + 1e-300
    return int((np.log(variances) + (count + sizes) / (count - sizes - 2).clip(1e-9)).argmin()) + 1
