"""Several tables -> one: under one another, side by side, or as inputs and their targets."""

from dataclasses import replace

import numpy as np
import pandas as pd

from swarmstudy.data.reading.cells import numbers, rough_numbers
from swarmstudy.data.reading.columns import is_constant, reason_to_ignore
from swarmstudy.data.reading.grid import check_size
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.reading.table import Origin, Table, as_text, holds_numbers
from swarmstudy.errors import UserError, listing

_HOW = (
    "Give --join rows if they hold different samples, --join columns if they hold different"
    " variables, or --target-path for a file of targets."
)


def combine(inputs: list[Table], targets: list[Table], options: DataOptions) -> Table:
    way = options.join or _way(inputs, targets, options)
    table = _beside(inputs) if way == "columns" else stack(inputs)
    if not targets:
        return table
    one_after_another = sum(map(len, targets)) == len(table)
    answers = stack(targets) if one_after_another else _beside(targets)
    chosen = answers.find(options.target, "target") or _measured(answers, options)
    joined, width = _beside([table, answers]), len(table.columns)
    declared = tuple(width + index for index in chosen)
    others = [index for index in range(width, len(joined.columns)) if index not in declared]
    set_aside = table.set_aside | dict.fromkeys(others, "beside the targets")
    return replace(joined, targets=declared, set_aside=set_aside)


def stack(tables: list[Table]) -> Table:
    """One table under another; columns are matched by name where both have names."""
    first = tables[0]
    if len(tables) == 1:
        return first
    names = next((table.names for table in tables if any(table.names)), first.names)
    orders = [_order(table, first, names) for table in tables]
    columns, origins, stacked = [], [], {}
    for indices in zip(*orders, strict=True):
        parts = [table.columns[index] for table, index in zip(tables, indices, strict=True)]
        mixed = len(set(map(holds_numbers, parts))) > 1
        columns.append(pd.concat(map(as_text, parts) if mixed else parts, ignore_index=True))
        sources = tuple(table.origins[index] for table, index in zip(tables, indices, strict=True))
        if sources not in stacked:
            stacked[sources] = _stacked_origin(sources)
        origins.append(stacked[sources])
    notes = [note for table in tables for note in table.notes]
    return replace(first, columns=columns, names=names, origins=origins, notes=notes)


def _order(table: Table, first: Table, names: list[str]) -> list[int]:
    mismatch = f"{table.file} cannot be stacked with {first.file}"
    if len(table.columns) != len(first.columns):
        raise UserError(f"{mismatch}: {len(table.columns)} columns, not {len(first.columns)}.")
    if all(ours in ("", theirs) for ours, theirs in zip(table.names, names, strict=True)):
        return list(range(len(names)))
    if sorted(table.names) == sorted(set(names)):
        return [table.names.index(name) for name in names]
    odd = listing(sorted(set(names) ^ set(table.names)))
    raise UserError(f"{mismatch}: the column names differ ({odd}).")


def _stacked_origin(origins: tuple[Origin, ...]) -> Origin:
    files: list[str] = []
    file_of_row = []
    for origin in origins:
        file_of_row.append(origin.file_of_row + len(files))
        files += origin.files
    lines = np.concatenate([origin.lines for origin in origins])
    return Origin(files, np.concatenate(file_of_row), lines, origins[0].offset)


def _beside(tables: list[Table]) -> Table:
    """Positions count on from one table to the next."""
    left = tables[0]
    for right in tables[1:]:
        _check_paired(left, right)
        width, offset = len(left.columns), max(left.positions) + 1
        check_size(right.file, len(left), width + len(right.columns))
        moved = {each: replace(each, offset=each.offset + offset) for each in set(right.origins)}
        left = replace(
            left,
            columns=left.columns + right.columns,
            names=left.names + right.names,
            positions=left.positions + [offset + position for position in right.positions],
            origins=left.origins + [moved[origin] for origin in right.origins],
            categorical=left.categorical | {width + index for index in right.categorical},
            set_aside=left.set_aside | {width + at: why for at, why in right.set_aside.items()},
            aliases=left.aliases | {width + at: name for at, name in right.aliases.items()},
            decimal=left.decimal if left.decimal == right.decimal else None,
            notes=left.notes + right.notes,
        )
    return left


def _check_paired(left: Table, right: Table) -> None:
    if len(left) != len(right):
        raise UserError(
            f"{left.file} ({len(left):,} rows) and {right.file} ({len(right):,}) do not have the"
            " same number of samples. Mark a missing cell with NA; if samples are columns, give"
            " --samples columns."
        )
    for index, name in enumerate(right.names):
        if name and name in left.names:
            ours, theirs = left.columns[left.names.index(name)], right.columns[index]
            if (differs := (as_text(ours) != as_text(theirs)).to_numpy()).any():
                raise UserError(
                    f"{right.where(int(differs.argmax()), index)} differs from that column of"
                    f" {left.file}, so their rows are not the same samples. Sort them alike; to"
                    " stack the files, give --join rows."
                )
    ours, theirs = as_text(left.columns[0]), as_text(right.columns[0])
    are_keys = len(right.columns) > 1 and theirs.is_unique and set(ours) == set(theirs)
    if are_keys and not ours.equals(theirs):
        raise UserError(f"{left.file} and {right.file} list their samples in different orders.")


def _measured(answers: Table, options: DataOptions) -> list[int]:
    """The columns of a table of targets, without its IDs, dates and notes."""
    every = list(range(len(answers.columns)))
    if len(every) == 1:
        return every
    kept = [
        index
        for index in every
        if index not in answers.set_aside
        and not reason_to_ignore(answers, index, *numbers(answers, index, options.decimal))
    ]
    return kept or every


def _way(inputs: list[Table], targets: list[Table], options: DataOptions) -> str:
    first = inputs[0]
    if len(inputs) == 1 or len(set(map(len, inputs))) > 1:
        return "rows"
    narrow = all(len(table.columns) == 1 for table in inputs)
    if targets:
        stacked = sum(map(len, targets)) == sum(map(len, inputs))
        return "rows" if stacked and not (narrow and len(targets) > 1) else "columns"
    if any(first.names) and all(set(table.names) == set(first.names) for table in inputs):
        return "rows"
    shared = set.intersection(*(set(table.names) for table in inputs))
    if len({len(table.columns) for table in inputs}) == 1 and not narrow:
        named_apart = all(any(table.names) for table in inputs) and not shared
        if not named_apart and (options.target or not _unlike(first, inputs[1])):
            return "rows"
    files = listing(f"{table.file} ({len(table):,} × {len(table.columns)})" for table in inputs)
    raise UserError(f"{files} have as many rows, but may not hold the same columns. {_HOW}")


def _unlike(first: Table, second: Table) -> bool:
    """Whether most columns hold other values, and it is not for holding one class each."""
    apart = []
    for pair in zip(first.columns[:50], second.columns, strict=False):
        ours, theirs = (rough_numbers(column.head(1000)) for column in pair)
        if not np.isnan(ours).all() and not np.isnan(theirs).all():
            low, high = np.nanquantile(ours, [0.02, 0.98])
            apart.append(np.mean((theirs < low) | (theirs > high)) > 0.5)
    ends = (0, -1)
    one_class = any(all(is_constant(t.columns[at]) for t in (first, second)) for at in ends)
    return not one_class and 2 * sum(apart) > len(apart)
