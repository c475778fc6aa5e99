"""Which columns are the target, whether it holds classes, and what they are called."""

import numpy as np
import pandas as pd

from swarmbp.base import Floats, Integers
from swarmstudy import limits
from swarmstudy.data.reading import names
from swarmstudy.data.reading.categories import find_categories
from swarmstudy.data.reading.cells import is_missing, numbers
from swarmstudy.data.reading.columns import is_categorical, stray_word
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.reading.table import Table
from swarmstudy.errors import UserError, listing

_FEW_CLASSES = 20
_ONE_HOT_LEVELS = ({0.0, 1.0}, {-1.0, 1.0}, {0.1, 0.9})


def find_targets(table: Table, options: DataOptions, taken: set[int]) -> list[int]:
    """`taken` columns have been given another use."""
    if table.targets:
        return list(table.targets)
    if options.target:
        return list(dict.fromkeys(table.find(wanted, "target") for wanted in options.target))
    free = [index for index in range(len(table.columns)) if index not in taken]
    usual = [index for index in free if names.is_target(table.name(index))]
    if not usual and "x" not in map(str.lower, table.names or []):
        usual = [index for index in free if table.name(index).lower() == "y"]
    if len(usual) > 1:
        candidates = listing(f"'{table.name(i)}' (column {i + 1})" for i in usual)
        raise UserError(f"The target may be {candidates}. Name one with --target.")
    if usual:
        return usual
    free = [index for index in free if not names.is_notes(table.name(index))]
    if len(free) < 2:
        raise UserError(f"{table.files[0]} needs a target and at least one more column.")
    if is_missing(table.columns[free[-1]]).mean() > 0.5:
        raise UserError(
            f"The last column, '{table.name(free[-1])}', is mostly empty. Give --target."
        )
    return _trailing_one_hot(table, free[1:], options) or free[-1:]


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
    if len(targets) > 1 and task != "regression" and _is_one_hot(values):
        labels = [table.name(i) if table.names else str(n) for n, i in enumerate(targets, start=1)]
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
        if column.min() == column.max():
            raise UserError(f"The target '{table.name(index)}' has one value in every row.")
    return values, None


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
    levels, counts = np.unique(values, return_counts=True)
    repeats = len(values) / len(levels)
    if len(levels) <= 2:
        return True
    if (levels % 1).any():
        return len(levels) <= _FEW_CLASSES / 2 and repeats >= 5
    few, named = len(levels) <= _FEW_CLASSES, names.is_label(table.name(index))
    if (few and repeats >= 2.5) or (named and repeats >= 2):
        return True
    numbered = levels[0] in (0, 1) and levels[-1] - levels[0] < 1.1 * len(levels)
    if not numbered or repeats < 3:
        return False
    if 2 * counts.min() >= counts.max():
        return True
    raise UserError(
        f"The target '{table.name(index)}' holds {len(levels)} whole numbers, which may be classes"
        " or amounts. Give --task classification or --task regression."
    )


def _is_one_hot(values: Floats) -> bool:
    two_levels = set(np.unique(values).tolist()) in _ONE_HOT_LEVELS
    return two_levels and bool(((values == values.max()).sum(1) == 1).all())


def _trailing_one_hot(table: Table, free: list[int], options: DataOptions) -> list[int]:
    labelled = ~is_missing(table.columns[free[-1]])
    hot = np.zeros(labelled.sum())
    columns: list[Floats] = []
    for index in reversed(free):
        values = numbers(table, index, options.decimal)[0][labelled]
        hot += values > 0.5
        if hot.max() > 1 or len(pd.unique(values)) > 2 or np.isnan(values).any():
            break
        columns.append(values)
        if len(columns) > 1 and hot.min() == 1:
            return free[-len(columns) :] if _is_one_hot(np.column_stack(columns)) else []
    return []
