"""Whether the target holds classes or amounts, and what the classes are called."""

import numpy as np
import pandas as pd

from swarmbp.base import Floats, Integers
from swarmstudy import limits
from swarmstudy.data.reading import names
from swarmstudy.data.reading.categories import find_categories
from swarmstudy.data.reading.cells import is_missing, numbers
from swarmstudy.data.reading.columns import are_numbered, is_categorical, stray_word
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.reading.table import Table
from swarmstudy.errors import UserError

_FEW_CLASSES, _HANDFUL = 20, 5
_ONE_HOT_LEVELS = ({0.0, 1.0}, {-1.0, 1.0}, {0.1, 0.9})


def unlabelled(table: Table, targets: list[int], options: DataOptions) -> np.ndarray:
    missing = np.zeros(len(table), bool)
    for index in targets:
        missing |= is_missing(table.columns[index])
        values, words = numbers(table, index, options.decimal)
        # A dash among many-valued numbers is a missing value; among classes it may be one.
        if not words.any() and len(pd.unique(values)) > _FEW_CLASSES:
            missing |= np.isnan(values)
    return missing


def read_targets(
    table: Table, targets: list[int], options: DataOptions
) -> tuple[Floats | Integers, tuple[str, ...] | None]:
    """Class numbers (rows,) and their labels; or values (rows, targets) and None."""
    parsed = [numbers(table, index, options.decimal) for index in targets]
    values = np.column_stack([column for column, _ in parsed])
    index, task = targets[0], options.task
    if len(targets) > 1 and task != "regression" and is_one_hot(values):
        labels = [table.name(index) for index in targets]
        if not all(table.names[index] for index in targets):
            labels = [str(number + 1) for number in range(len(targets))]
        used, classes = np.unique(values.argmax(1), return_inverse=True)
        return _checked(table, index, classes, tuple(labels[i] for i in used))
    if len(targets) > 1 and task == "classification":
        raise UserError("Several target columns must be one-hot to stand for classes.")
    if len(targets) == 1 and task != "regression":
        column, words = parsed[0]
        words = words | np.isnan(column)
        declared = task is not None or index in table.categorical
        categorical = declared or is_categorical(table, index, column, words)
        if categorical or _holds_classes(table, index, column):
            codes, written = find_categories(table.columns[index], column)
            return _checked(table, index, codes.astype(np.intp), written)
    for index, (column, _) in zip(targets, parsed, strict=True):
        if np.isnan(column).any():
            raise stray_word(table, index, np.isnan(column))
        _check_varies(table, index, column)
    return values, None


def series_values(table: Table, index: int, options: DataOptions) -> Floats:
    """A target to forecast, with NaN where it is missing."""
    values, words = numbers(table, index, options.decimal)
    if words.mean() > 0.5:
        raise UserError(
            f"'{table.name(index)}' holds words. A series to forecast needs numbers, and classes"
            " need a column of features and no --lags."
        )
    if words.any():
        raise stray_word(table, index, words)
    _check_varies(table, index, values[~np.isnan(values)])
    return values


def _check_varies(table: Table, index: int, values: Floats) -> None:
    if not len(values) or values.min() == values.max():
        raise UserError(f"The target '{table.name(index)}' has one value in every row.")


def _checked(
    table: Table, index: int, classes: Integers, labels: tuple[str, ...]
) -> tuple[Integers, tuple[str, ...]]:
    name = f"The target '{table.name(index)}'"
    if len(labels) < 2:
        raise UserError(
            f"{name} has one class only, '{labels[0]}'. Give the other classes' files as well,"
            " or another --target."
        )
    if len(labels) > limits.CLASSES or (len(labels) > 0.9 * len(classes) and len(labels) > 5):
        raise UserError(
            f"{name} has {len(labels):,} different labels in {len(classes):,} rows; classes must"
            f" repeat, and the limit is {limits.CLASSES}. Give another --target, or --task."
        )
    return classes, labels


def _holds_classes(table: Table, index: int, values: Floats) -> bool:
    """Classes repeat, and are a handful, numbered or named as such. Amounts have rare values."""
    levels, counts = np.unique(values, return_counts=True)
    repeats, whole = len(values) / len(levels), not (levels % 1).any()
    few, even = len(levels) <= _FEW_CLASSES, 2 * counts.min() >= counts.max()
    if len(levels) <= 2 or (names.is_label(table.name(index)) and repeats >= 2 and (whole or few)):
        return True
    if repeats < (2.5 if whole else 5):
        return False
    long_tail = len(levels) > 2 * _HANDFUL and counts.min() == 1
    if len(levels) <= _HANDFUL or (few and are_numbered(levels) and not long_tail):
        return True
    from_one = whole and levels[0] in (0, 1) and levels[-1] - levels[0] < 1.1 * len(levels)
    if from_one and repeats >= 3 and even:
        return True
    if (from_one and repeats >= 3) or (few and counts.min() >= _HANDFUL):
        raise UserError(
            f"The target '{table.name(index)}' holds {len(levels)} different numbers, which may be"
            " classes or amounts. Give --task classification or --task regression."
        )
    return False


def is_one_hot(values: Floats) -> bool:
    two_levels = set(np.unique(values).tolist()) in _ONE_HOT_LEVELS
    return two_levels and bool(((values == values.max()).sum(1) == 1).all())
