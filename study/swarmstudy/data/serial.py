"""What the order of a table's rows shows: windows of a series, dependent neighbours, drift."""

import numpy as np

from swarmbp.base import Floats, Integers
from swarmstudy.data.dataset import Dataset

# These are properties of a whole table, so a part of it shows them.
_MOST_COLUMNS, _MOST_CLASSES, _MOST_ROWS, _WINDOW_ROWS = 200, 10, 20_000, 500
_LEAST_WINDOWS, _LEAST_NEIGHBOURS = 10, 30
# In half waves over the whole table. At twenty, each is as long as a default test block.
_SLOW, _FAST, _DRIFT_SIGNIFICANCE = range(1, 7), range(11, 51), 0.1


def window_direction(data: Dataset) -> int:
    """1 if the rows are windows that slide along a series, -1 if newest first, and else 0.

    Some column then repeats another one row later. Steps are compared in each column's own scale,
    since users often normalise the columns apart.
    """
    features, targets = _numbers(data, np.arange(min(data.pool, _WINDOW_ROWS)))
    steps = np.diff(np.hstack([features, targets]), axis=0)
    if len(steps) < _LEAST_WINDOWS or steps.shape[1] < 2:
        return 0
    later, earlier = (_ratio(each, _typical(each)) for each in (steps[1:], steps[:-1]))
    ours, theirs = later.clip(-2, 2), earlier.clip(-2, 2)
    distances = (theirs**2).sum(0) - 2 * ours.T @ theirs
    np.fill_diagonal(distances, np.inf)
    sources = distances.argmin(1)
    shifted = _typical(later - earlier[:, sources])
    side_by_side = _typical(later - later[:, sources])
    repeats = (shifted < 0.1 * side_by_side) & (side_by_side > 1e-6) & later.any(0)
    # A few values in a cycle repeat one another too.
    repeats &= [len(np.unique(column)) >= _LEAST_WINDOWS for column in steps.cumsum(0).round(9).T]
    is_target = np.arange(len(sources)) >= features.shape[1]
    forwards, backwards = ~is_target & is_target[sources], is_target & ~is_target[sources]
    if (repeats & backwards).any() and not (repeats & forwards).any():
        return -1
    return int(repeats.any())


def neighbours_depend(data: Dataset) -> bool:
    """Whether neighbouring rows are plainly more alike than any sorting of the file explains."""
    rows = np.arange(min(data.pool, _MOST_ROWS))
    features, targets = _numbers(data, rows)
    distinct = np.r_[True, np.diff(features, axis=0).any(1)]  # copies are another matter
    rows, features, targets = rows[distinct], features[distinct], targets[distinct]
    if len(rows) < _LEAST_NEIGHBOURS:
        return False
    arranged = _arranged(features)
    if data.schema.labels is not None:
        classes = data.truth[rows].astype(np.intp)
        changes_by_chance = 1 - ((np.bincount(classes) / len(rows)) ** 2).sum()
        if np.mean(np.diff(classes) != 0) > 0.75 * changes_by_chance:
            return False
        for label in np.unique(classes):
            features[classes == label] -= features[classes == label].mean(0)
    elif not _arranged(targets).all():
        if not _smooth(targets).any():
            return False
        # Rows that are sorted by a feature may have like targets through that feature alone.
        if not arranged.any():
            return True
    smooth = _smooth(features[:, ~arranged])
    return bool(smooth.any() and smooth.mean() >= 1 / 3)


def drifts(data: Dataset) -> bool:
    """Whether any column, or its bearing on the target, wanders over spans of several test blocks.

    For each, an F-test sets its slowest swings against faster ones, with Bonferroni's correction.
    A memory of a few rows, which leaves blocks independent, raises both alike.
    """
    from scipy import special  # slow to import, and reading a file does without it

    if data.pool < 2 * _FAST.stop:  # too few rows to rule it out
        return True
    rows = np.arange(0, data.pool, 1 + data.pool // _MOST_ROWS)
    features, targets = (_standardised(each) for each in _numbers(data, rows))
    if data.schema.labels is not None:
        commonest = np.bincount(data.truth[rows].astype(np.intp)).argsort()[-_MOST_CLASSES:]
        targets = _standardised((data.truth[rows, None] == commonest) * 1.0)
    columns = _standardised(np.hstack([features, targets, features * targets[:, -1:]]))
    slow, fast = ((cosine_terms(columns, band) ** 2).mean(0) for band in (_SLOW, _FAST))
    p_value = special.fdtrc(len(_SLOW), len(_FAST), _ratio(slow, fast).max())
    return bool(p_value * columns.shape[1] < _DRIFT_SIGNIFICANCE)


def cosine_terms(series: Floats, half_waves: range) -> Floats:
    """Terms of the orthonormal cosine transform: (rows, ...) -> (len(half_waves), ...)."""
    places = (np.arange(len(series)) + 0.5) / len(series)
    waves = np.sqrt(2 / len(series)) * np.cos(np.pi * np.outer(half_waves, places))
    return np.asarray(waves @ series)


def _numbers(data: Dataset, rows: Integers) -> tuple[Floats, Floats]:
    """Measured features and measured targets (rows, columns), without gaps and within ±1."""
    measured = np.flatnonzero([column.categories is None for column in data.schema.features])
    if len(measured) > _MOST_COLUMNS:
        measured = np.r_[measured[: _MOST_COLUMNS // 2], measured[-_MOST_COLUMNS // 2 :]]
    features = data.features[np.ix_(rows, measured)]
    targets = features[:, :0] if data.schema.labels else data.truth[rows, :_MOST_COLUMNS] * 1.0
    return _filled(features), _filled(targets)


def _filled(columns: Floats) -> Floats:
    present, values = ~np.isnan(columns), np.nan_to_num(columns)
    values = _ratio(values, np.abs(values).max(0))
    return np.where(present, values, _ratio(values.sum(0), present.sum(0)))


def _arranged(columns: Floats) -> np.ndarray:
    """Which columns were sorted, or run through the levels of a designed experiment."""
    steps = np.sort(np.diff(columns, axis=0).round(9), axis=0)
    tenth, half = len(steps) // 10, len(steps) // 2
    one_way = (steps[tenth] >= 0) | (steps[-1 - tenth] <= 0)
    return np.asarray(one_way | ((steps == steps[half]).sum(0) > half))


def _smooth(columns: Floats) -> np.ndarray:
    """Which columns differ less than half as much between neighbours as a few rows apart."""
    lags = 1, *range(3, 11)
    near, *far = (((columns[lag:] - columns[:-lag]) ** 2).mean(0) for lag in lags)
    return np.asarray(near < 0.5 * np.mean(far, axis=0))


def _standardised(columns: Floats) -> Floats:
    return _ratio(columns - columns.mean(0), columns.std(0) * (np.ptp(columns, axis=0) > 0))


def _typical(columns: Floats) -> Floats:
    """A size that neither runs of zeros nor the joints between two series move much."""
    return np.asarray(np.quantile(np.abs(columns), 0.8, axis=0))


def _ratio(values: Floats, scales: Floats) -> Floats:
    return np.asarray(np.divide(values, scales, out=np.zeros(values.shape), where=scales > 0))
