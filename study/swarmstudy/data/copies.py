"""Rows that repeat one another more often than chance explains."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from swarmbp.base import Floats, Integers
from swarmstudy.data.dataset import Dataset

# Rows have twins by chance too. Copies are at least so many times as frequent, and significantly.
_EXCESS, _SIGNIFICANCE = 2, 0.01


def find_copies(data: Dataset) -> Integers | None:
    """A number for each row (rows,), which its copies share; None if there are no copies.

    Copies have the same features, whatever their targets: a specimen measured three times gives
    its answer away too. Where the features may well coincide, a measured target must agree as well.
    """
    columns = list(data.features.T)
    originals = _originals(columns)
    if data.schema.labels is None:
        originals = np.minimum(originals, _originals([*columns, *data.truth.T]))
    return None if (originals == np.arange(len(originals))).all() else pd.factorize(originals)[0]


def exact_copies(data: Dataset, copies: Integers) -> Integers:
    """Like `copies`, but shared only by rows whose targets agree too."""
    return _patterns([copies, *data.truth.reshape(len(copies), -1).T])


def count_copies(copies: Integers | None) -> int:
    """How many rows repeat an earlier one."""
    return 0 if copies is None else len(copies) - int(copies.max()) - 1


def first_rows(patterns: Integers) -> Integers:
    """For each row, the first that has its pattern."""
    _, first, inverse = np.unique(patterns, return_index=True, return_inverse=True)
    return np.asarray(first[inverse])


def _originals(columns: list[Floats]) -> Integers:
    """For each row, the first of its copies, or itself."""
    patterns, rows = _patterns(columns), np.arange(len(columns[0]))
    twinned = np.bincount(patterns)[patterns] > 1
    if not twinned.any():
        return rows
    from scipy import special  # slow to import, and most tables have no twins

    chance = _chance_of_twin(columns)
    rare = chance < 1 / _EXCESS
    found, expected = (twinned & rare).sum(), chance[rare].sum()
    # Twins come in pairs, whose number is about Poisson.
    if found <= _EXCESS * expected or special.gammainc(found / 2, expected / 2) > _SIGNIFICANCE:
        return rows
    return np.where(rare, first_rows(patterns), rows)


def _patterns(columns: Sequence[Floats | Integers]) -> Integers:
    """A number for each row, which equal rows share."""
    patterns = np.zeros(len(columns[0]), np.intp)
    unsettled, used = np.arange(len(patterns)), 1
    # Most rows are unique after a column or two, and need no further look.
    for column in columns:
        codes = _codes(column[unsettled])
        finer = _codes(patterns[unsettled] * len(codes) + codes)
        patterns[unsettled], used = used + finer, used + len(finer)
        if not len(unsettled := unsettled[np.bincount(finer)[finer] > 1]):
            break
    return _codes(patterns)


def _chance_of_twin(columns: list[Floats]) -> Floats:
    """How likely each row would be to have a twin, were every column shuffled on its own."""
    others = len(columns[0]) - 1
    expected = np.full(others + 1, float(others))
    for codes in map(_codes, _without_dummies(columns)):
        expected *= (np.bincount(codes)[codes] - 1) / others
    return np.asarray(-np.expm1(-expected))


def _without_dummies(columns: list[Floats]) -> list[Floats]:
    """Neighbouring 0/1 columns that exclude one another are one category, and so one column."""
    joined: list[Floats] = []
    after_dummy = False
    for number, column in enumerate(columns, 2):
        is_dummy = bool(((column == 0) | (column == 1)).all())
        if is_dummy and after_dummy and not (joined[-1] * column).any():
            joined[-1] = joined[-1] + number * column
        else:
            joined.append(column)
        after_dummy = is_dummy
    return joined


def _codes(values: Floats | Integers) -> Integers:
    return np.asarray(pd.factorize(values, use_na_sentinel=False)[0])
