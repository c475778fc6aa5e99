"""Files and options -> a dataset, and an account of how they were read."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from swarmbp.base import Floats, Integers
from swarmstudy import limits
from swarmstudy.data.copies import count_copies, find_copies
from swarmstudy.data.dataset import Column, Dataset, Schema
from swarmstudy.data.reading.builtin import builtin_table
from swarmstudy.data.reading.categories import find_categories
from swarmstudy.data.reading.cells import is_missing, numbers
from swarmstudy.data.reading.columns import is_categorical, reason_to_ignore
from swarmstudy.data.reading.formats import read_tables
from swarmstudy.data.reading.hints import hints
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.reading.table import Table, stack
from swarmstudy.data.reading.target import find_targets, read_targets, unlabelled
from swarmstudy.data.reading.timeline import Timeline, find_timeline
from swarmstudy.errors import UserError, listing

_LEAST_ROWS = 5


@dataclass(frozen=True)
class LoadedData:
    """`ignored` gives each column that was left out with the reason.

    `copies` has a number for each row, which its copies share.
    """

    data: Dataset
    ignored: list[tuple[str, str]]
    unlabelled: int
    notes: list[str]
    copies: Integers | None
    timeline: Timeline | None

    @property
    def time_order(self) -> Integers | None:
        """The rows from earliest to latest, if they evidently follow one another in time."""
        return self.timeline.order if self.timeline and self.timeline.evident else None

    def facts(self) -> dict[str, Any]:
        data, schema = self.data, self.data.schema
        targets = [column.name for column in schema.targets]
        classes = None
        if schema.labels is not None:
            counts = np.bincount(data.truth.astype(int)).tolist()
            classes = dict(zip(schema.labels, counts, strict=True))
        time = None
        if self.timeline and self.timeline.evident:
            time = self.timeline.column or "windows of a series"
        return {
            "rows": len(data.truth),
            "features": len(schema.features),
            "task": schema.task,
            "target": targets[0] if len(targets) == 1 else targets,
            "classes": classes,
            "ignored": [name for name, _ in self.ignored],
            "missing": int(np.isnan(data.features).sum()),
            "unlabelled": self.unlabelled,
            "categorical": [c.name for c in schema.features if c.categories is not None],
            "test_rows": data.fixed_test,
            "copies": count_copies(self.copies),
            "time": time,
            "notes": self.notes,
        }

    def describe(self, name: str) -> str:
        facts = self.facts()
        details = {
            "target": listing(column.name for column in self.data.schema.targets),
            "classes": listing(f"{k} ({n})" for k, n in (facts["classes"] or {}).items()),
            "categorical": listing(facts["categorical"]),
            "ignored": listing(f"{column} ({reason})" for column, reason in self.ignored),
            "missing cells": facts["missing"],
            "rows without a label, left out": self.unlabelled,
            "rows from the test file": self.data.fixed_test,
            "copies of other rows": facts["copies"],
            "order in time": facts["time"],
        }
        lines = [f"{name}: {facts['rows']} rows, {facts['features']} features, {facts['task']}"]
        lines += [f"  {title}: {detail}" for title, detail in details.items() if detail]
        return "\n".join(lines + [f"  {note}" for note in self.notes])


def read_dataset(options: DataOptions, folder: Path) -> LoadedData:
    """Paths in `options` are relative to `folder`."""
    if (options.builtin is None) == (not options.path):
        raise UserError("[[data]] needs either 'builtin' or 'path', and not both.")
    if options.builtin and options.test_path:
        raise UserError("'test_path' needs 'path'.")
    if options.builtin:
        return assemble(builtin_table(options.builtin), options)
    paths = options.files(folder)
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise UserError("One file is given twice; its rows would be both learnt and tested.")
    return assemble(stack(read_tables(paths, options)), options)


def assemble(table: Table, options: DataOptions) -> LoadedData:
    dropped = {table.find(wanted, "ignore"): "as asked" for wanted in options.ignore}
    group = None if options.group is None else table.find(options.group, "group")
    if group is not None:
        dropped[group] = "the group"
    targets = find_targets(table, options, set(dropped))
    if clash := set(targets) & set(dropped):
        raise UserError(f"'{table.name(clash.pop())}' cannot be both the target and left out.")
    labelled = np.flatnonzero(~unlabelled(table, targets, options))
    without_label, table = len(table) - len(labelled), table.rows(labelled)
    fixed_test = int((table.places[:, 0] >= len(options.path)).sum()) if options.test_path else 0
    if len(table) - fixed_test < _LEAST_ROWS or (options.test_path and not fixed_test):
        raise UserError(
            f"{listing(table.files)}: too few rows have a label in '{table.name(targets[0])}';"
            f" {_LEAST_ROWS} at least are needed, and one in any test file."
        )
    truth, labels = read_targets(table, targets, options)
    columns, features = _features(table, options, targets, dropped)
    groups = None
    if group is not None:
        if (missing := is_missing(table.columns[group])).any():
            raise UserError(f"{table.where(int(missing.argmax()), group)}: the group is missing.")
        groups = pd.factorize(table.columns[group])[0]
    outputs = tuple(Column(table.name(index), index) for index in targets)
    schema = Schema(tuple(columns), outputs, labels, len(table.columns), table.names is not None)
    data = Dataset(schema, features, truth, labelled + 1, groups, fixed_test)
    ignored = [(table.name(index), reason) for index, reason in sorted(dropped.items())]
    notes, timeline = [*table.notes, *hints(data, options)], find_timeline(table, data)
    return LoadedData(data, ignored, without_label, notes, find_copies(data), timeline)


def _features(
    table: Table, options: DataOptions, targets: list[int], dropped: dict[int, str]
) -> tuple[list[Column], Floats]:
    """Columns that turn out to be no features are added to `dropped`."""
    asked = {table.find(wanted, "categorical") for wanted in options.categorical}
    kept = asked | {table.find(wanted, "keep") for wanted in options.keep}
    if clash := asked & set(targets):
        raise UserError(f"'{table.name(clash.pop())}' is the target; give --task classification.")
    free = [i for i in range(len(table.columns)) if i not in targets and i not in dropped]
    features = np.empty((len(table), len(free)))
    columns: list[Column] = []
    for index in free:
        values, words = numbers(table, index, options.decimal)
        # A lone counter is the x of a curve to be fitted.
        protected = index in kept or (len(free) == 1 and not words.any())
        if not protected and (reason := reason_to_ignore(table, index, values, words)):
            dropped[index] = reason
            continue
        levels = None
        if index in asked | table.categorical or is_categorical(table, index, values, words):
            values, levels = find_categories(table.columns[index], values)
            if len(levels) > limits.CATEGORIES:
                raise UserError(
                    f"'{table.name(index)}' has {len(levels):,} categories; the limit is"
                    f" {limits.CATEGORIES}. Leave it out with --ignore."
                )
        features[:, len(columns)] = values
        columns.append(Column(table.name(index), index, levels))
    if not columns:
        reasons = listing(f"{table.name(index)} ({why})" for index, why in dropped.items())
        raise UserError(f"No feature is left. Left out: {reasons or 'none'}. See --keep.")
    return columns, np.ascontiguousarray(features[:, : len(columns)])
