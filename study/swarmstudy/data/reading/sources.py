"""All the files, sheets and variables that the options name -> one table."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from swarmstudy.data.dataset import Schema
from swarmstudy.data.reading.cells import rough_numbers
from swarmstudy.data.reading.combine import combine, stack
from swarmstudy.data.reading.formats import check_options
from swarmstudy.data.reading.locating import Files
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.reading.orientation import (
    new_samples_in_columns,
    samples_in_columns,
    targets_in_columns,
)
from swarmstudy.data.reading.parts import Part, Side, View
from swarmstudy.data.reading.ranges import Ranges, row_ranges, within
from swarmstudy.data.reading.table import Table
from swarmstudy.data.reading.task import is_one_hot
from swarmstudy.errors import UserError


def read_table(
    options: DataOptions, folder: Path, schema: Schema | None = None
) -> tuple[Table, int]:
    """The table, and how many rows at its end are fixed test rows.

    `schema` is that of a model which is about to score the rows.
    """
    check_options(options, options.files(folder))
    files = Files(options, folder, schema)
    training, test = files.sides()
    used = training.parts + test.parts
    if len(set(used)) < len(used):
        raise UserError(
            "One file is given twice; its rows would be both learnt and tested. For test rows"
            " within it, give --test-sheet, --test-inputs or --test-rows."
        )
    rows, test_rows = (row_ranges(getattr(options, key), key) for key in ("rows", "test_rows"))
    known = None
    if schema:
        widths = {schema.width, schema.width - len(schema.targets), len(schema.inputs)}
        known = widths, schema.in_columns
    table = _read_side(files, training, rows and rows + test_rows, known)
    tables = _apart(table, rows, test_rows) if test_rows else [table]
    if test.inputs:
        if training.targets and not test.targets:
            _check_holds_targets(test.inputs[0], table)
        known = {len(table.columns) - len(table.targets)}, table.in_columns
        tables.append(_with_all_classes(_read_side(files, test, [], known), table))
    whole = stack(tables)
    notes = [*files.notes(training, test), *dict.fromkeys(whole.notes)]
    return replace(whole, notes=notes), len(whole) - len(tables[0])


def _apart(table: Table, rows: Ranges, test_rows: Ranges) -> list[Table]:
    held_out = within(table.lines, test_rows)
    if not held_out.any() or (held_out & within(table.lines, rows)).any():
        raise UserError(
            f"'test_rows' must be rows of the table in {table.file} ({table.lines[0]}-"
            f"{table.lines[-1]}), and none of those in 'rows'."
        )
    return [table.rows(np.flatnonzero(mask)) for mask in (~held_out, held_out)]


def _check_holds_targets(test: Part, training: Table) -> None:
    if len(training.columns) not in test.shape:
        raise UserError(
            "The test rows' targets are not named. Give --test-target-path, --test-target-sheet"
            " or, for a .mat variable, --test-target."
        )


def _with_all_classes(test: Table, training: Table) -> Table:
    """MATLAB's ind2vec leaves out the last classes where the test rows have none of them."""
    lacking = len(training.targets) - len(test.targets)
    if len(test.targets) < 2 or lacking < 1 or any(test.names):
        return test
    if not is_one_hot(np.column_stack([rough_numbers(test.columns[i]) for i in test.targets])):
        return test
    return replace(
        test,
        columns=test.columns + [pd.Series(np.zeros(len(test)))] * lacking,
        names=test.names + [""] * lacking,
        origins=test.origins + test.origins[-1:] * lacking,
    )


def _read_side(
    files: Files, side: Side, rows: Ranges, known: tuple[set[int], bool] | None
) -> Table:
    """`known` from training are the widths that the inputs may have, and which way they lay."""
    options, partner = files.options, next(iter(side.targets), None)
    if known and len(side.inputs) == 1:
        turned = [new_samples_in_columns(side.inputs[0], options.samples, *known)]
    else:
        turned = [samples_in_columns(part, partner, options.samples) for part in side.inputs]
    turned += [targets_in_columns(part, side.inputs[0], turned[0]) for part in side.targets]
    tables = [
        _read_part(part, View(in_columns, rows), files.own_name(part))
        for part, in_columns in zip(side.parts, turned, strict=True)
    ]
    inputs, targets = tables[: len(side.inputs)], tables[len(side.inputs) :]
    if rows and targets and len({table.first_line for table in tables}) > 1:
        raise UserError(
            f"The tables of {inputs[0].file} and {targets[0].file} begin in different rows, so"
            " --rows would pair different samples. Move one of them."
        )
    columns = [each for each in options.target if not files.is_variable(each)]
    table = combine(inputs, targets, options.model_copy(update={"target": columns}))
    return replace(table, in_columns=turned[0])


def _read_part(part: Part, view: View, name: str) -> Table:
    table = part.read(view)
    if not len(table):
        raise UserError(f"{table.file} has no rows of data{' in --rows' if view.rows else ''}.")
    return replace(table, aliases={0: name}) if table.names == [""] else table
