"""Which columns are the target, and on what evidence."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from swarmbp.base import Floats
from swarmstudy.data.reading import names
from swarmstudy.data.reading.cells import is_missing, numbers, rough_numbers
from swarmstudy.data.reading.dates import date_text, looks_dated
from swarmstudy.data.reading.leaks import explained_share, is_error
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.reading.orientation import check_samples_in_rows, could_be_labels
from swarmstudy.data.reading.table import INDEX, Table, as_text
from swarmstudy.data.reading.task import is_one_hot
from swarmstudy.errors import UserError, listing

_NEIGHBOURS = 6


@dataclass(frozen=True)
class Targets:
    """`sign` is what in the file shows them. With nothing but their place, they are `guessed`."""

    columns: list[int]
    sign: str = ""
    guessed: bool = False


def find_targets(table: Table, options: DataOptions, taken: set[int]) -> Targets:
    """`taken` columns have been given another use."""
    if table.targets or options.target:
        return Targets(list(table.targets) or table.find(options.target, "target"))
    free = [index for index in range(len(table.columns)) if index not in taken]
    if named := _by_name(table, free):
        return named
    if options.samples is None and not options.builtin:
        check_samples_in_rows(table)
    for index in (index for index in free if table.set_aside.get(index) == INDEX):
        if could_be_labels(table.columns[index]) and not looks_dated(table.columns[index]):
            raise UserError(
                f"The index of {table.file}, '{table.name(index)}', may be the target. Name the"
                " target with --target."
            )
    free = [index for index in free if _could_be_target(table, index)]
    if not free:
        raise UserError(f"{table.file} has no column that could be the target. Give --target.")
    if predicted := _predicted_by_last(table, free):
        return Targets(predicted, "the column that the predictions follow", guessed=True)
    if is_missing(table.columns[free[-1]]).mean() > 0.5:
        raise UserError(
            f"The last column, '{table.name(free[-1])}', is mostly empty. Give --target."
        )
    if one_hot := _trailing_one_hot(table, free[1:], options):
        return Targets(one_hot, "the one-hot columns at the end", guessed=True)
    if len(lone := [i for i in free if not names.is_identifier(table.name(i))]) == 1:
        return Targets(lone)
    sign = "the last column" if free[-1] == len(table.columns) - 1 else "the last one that could be"
    return Targets(free[-1:], sign, guessed=True)


def _by_name(table: Table, free: list[int]) -> Targets | None:
    """The surer signs come first."""

    def called(sign: names.Sign) -> list[int]:
        return [index for index in free if sign(table.name(index))]

    lone_y = [] if "x" in map(str.lower, table.names) else called(lambda n: n.lower() == "y")
    headed = [(title, [i for i in under if i in free]) for title, under in table.headings]
    headed = [(title, under) for title, under in headed if under and names.is_likely_target(title)]
    for title, under in headed if len(headed) == 1 else []:
        if len(under) > 1 and set(called(names.is_target)) <= set(under):
            return Targets(under, f"under the heading '{title}'")
    under_heading = [index for _, under in headed for index in under]
    for usual in called(names.is_target), lone_y, called(names.is_likely_target), under_heading:
        if len(usual) > 1:
            candidates = listing(
                f"'{table.name(i)}' (column {table.positions[i] + 1})" for i in usual
            )
            raise UserError(f"The target may be {candidates}. Name one with --target.")
        if usual:
            return Targets(usual, "by its heading" if usual is under_heading else "by its name")
    numbered = called(names.is_numbered_target)
    if len(numbered) > 1 and numbered == free[-len(numbered) :] != free:
        return Targets(numbered, "by their names")
    return None


def _could_be_target(table: Table, index: int) -> bool:
    name, column = table.name(index), table.columns[index]
    # A few years, such as vintages, may be classes.
    is_time = names.is_calendar(name) and not could_be_labels(column)
    is_time = is_time or date_text(name, column) is not None
    return not (index in table.set_aside or names.is_notes(name) or is_time)


def _predicted_by_last(table: Table, free: list[int]) -> list[int]:
    """If the table ends in an old model's output, the column that it predicts best."""
    predictions = [index for index in free if names.is_prediction(table.name(index))]
    derived = [index for index in free if names.follows_from_prediction(table.name(index))]
    others = [index for index in free if index not in predictions + derived]
    if not others or free[-1] in others:
        return []
    if not predictions:
        near = others[-_NEIGHBOURS:]
        error, *columns = (rough_numbers(table.columns[index]) for index in (derived[0], *near))
        pairs = combinations(zip(near, columns, strict=True), 2)
        return [first for (first, ours), (_, theirs) in pairs if is_error(error, ours, theirs)][:1]
    predicted = table.columns[predictions[0]]

    def closeness(index: int) -> float:
        if could_be_labels(predicted):
            return float((as_text(predicted) == as_text(table.columns[index])).mean())
        return explained_share(rough_numbers(table.columns[index]), rough_numbers(predicted))

    # Else "predicted value" names what is to be predicted.
    return [best] if closeness(best := max(others, key=closeness)) > 0.5 else []


def _trailing_one_hot(table: Table, free: list[int], options: DataOptions) -> list[int]:
    if not free:
        return []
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
            return free[-len(columns) :] if is_one_hot(np.column_stack(columns)) else []
    return []
