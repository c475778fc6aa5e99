"""Files and options -> a dataset."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from swarmbp.base import Integers
from swarmstudy.data.copies import find_copies
from swarmstudy.data.dataset import Column, Dataset, Schema
from swarmstudy.data.reading import names
from swarmstudy.data.reading.builtin import builtin_table
from swarmstudy.data.reading.cells import is_missing, numbers
from swarmstudy.data.reading.columns import DATES, reason_to_ignore, stray_word
from swarmstudy.data.reading.dates import looks_dated
from swarmstudy.data.reading.extent import check_one_table
from swarmstudy.data.reading.features import Features, read_features
from swarmstudy.data.reading.hints import hints
from swarmstudy.data.reading.leaks import find_leaks
from swarmstudy.data.reading.loaded import LoadedData
from swarmstudy.data.reading.options import LAYOUT_KEYS, DataOptions
from swarmstudy.data.reading.series import Series, Tested, later_half, make_windows, series_timeline
from swarmstudy.data.reading.sources import read_table
from swarmstudy.data.reading.table import Table
from swarmstudy.data.reading.target import find_targets
from swarmstudy.data.reading.task import read_targets, unlabelled
from swarmstudy.data.reading.timeline import find_timeline
from swarmstudy.errors import UserError, listing

_LEAST_ROWS = 5
_IF_A_COPY = "if it is a copy or an old prediction, give it to --ignore"


def read_dataset(options: DataOptions, folder: Path, tested: Tested = later_half) -> LoadedData:
    """Paths in `options` are relative to `folder`. `tested` rows have no say in a series' lags."""
    if (options.builtin is None) == (not options.path):
        raise UserError("[[data]] needs either 'builtin' or 'path', and not both.")
    if options.builtin is None:
        table, fixed_test = read_table(options, folder)
    elif misplaced := [key for key in LAYOUT_KEYS if getattr(options, key)]:
        raise UserError(f"'{misplaced[0]}' needs 'path'.")
    else:
        table, fixed_test = builtin_table(options.builtin), 0
    roles = _Roles(table, fixed_test, options)
    return roles.as_series(tested) if roles.is_series() else roles.as_samples()


class _Roles:
    """What each of a table's columns is for."""

    def __init__(self, table: Table, fixed_test: int, options: DataOptions) -> None:
        self.table, self.fixed_test, self.options = table, fixed_test, options
        self.dropped = dict.fromkeys(table.find(options.ignore, "ignore"), "as asked")
        self.group = table.find([] if options.group is None else [options.group], "group")
        if len(self.group) > 1:
            raise UserError("'group' must be one column.")
        self.dropped |= dict.fromkeys(self.group, "the group")
        check_one_table(table, set(self.dropped))
        self.targets = find_targets(table, options, set(self.dropped))
        taken = set(self.targets.columns)
        categorical = set(table.find(options.categorical, "categorical"))
        if clash := taken & set(self.dropped):
            raise UserError(f"'{table.name(min(clash))}' cannot be both the target and left out.")
        if clash := taken & categorical:
            raise UserError(
                f"'{table.name(min(clash))}' is the target; give --task classification."
            )
        self.kept = categorical | set(table.find(options.keep, "keep"))
        self.free = sorted(set(range(len(table.columns))) - taken - set(self.dropped))

    def is_series(self) -> bool:
        """If asked for, or if the table holds nothing else but dates, IDs and notes."""
        if self.options.lags or self.options.horizon:
            return True
        return not self.kept and not any(map(self._could_be_feature, self.free))

    def as_samples(self) -> LoadedData:
        options, targets = self.options, self.targets.columns
        labelled = np.flatnonzero(~unlabelled(self.table, targets, options))
        table = self.table.rows(labelled)
        fixed_test = int((labelled >= len(self.table) - self.fixed_test).sum())
        if len(table) - fixed_test < _LEAST_ROWS or (self.fixed_test and not fixed_test):
            raise UserError(
                f"{listing(table.origins[0].files)}: too few rows have a label in"
                f" '{table.name(targets[0])}'; {_LEAST_ROWS} at least are needed, and one among any"
                " test rows."
            )
        truth, labels = read_targets(table, targets, options)
        features = read_features(table, self.free, self.kept | self._curve(), options)
        if not features.columns:
            reasons = listing(f"{name} ({why})" for name, why in self._ignored(features))
            raise UserError(f"No feature is left. Left out: {reasons or 'none'}. See --keep.")
        schema, groups = self._schema(features, labels), self._groups(table)
        data = Dataset(schema, features.values, truth, labelled + 1, groups, fixed_test)
        left_out, suspects = self._leaks(features, data)
        features, notes = features.without(left_out), list(table.notes)
        data = replace(data, schema=self._schema(features, labels), features=features.values)
        notes += [f"'{table.name(i)}' {why}; --keep uses it" for i, why in left_out.items()]
        notes += [f"'{table.name(i)}' {why}; {_IF_A_COPY}" for i, why in suspects.items()]
        return LoadedData(
            data,
            self.targets,
            self._ignored(features),
            len(self.table) - len(table),
            [*notes, *hints(data, options, self.targets.guessed)],
            find_copies(data),
            find_timeline(table, data),
            [table.name(index) for index in suspects],
        )

    def as_series(self, tested: Tested) -> LoadedData:
        table, options, targets = self.table, self.options, self.targets.columns
        if self.group or options.task == "classification":
            raise UserError(
                f"{table.file} is read as a series to forecast, which takes neither --group nor"
                " classes. For those, it needs a column of features and no --lags."
            )
        values = np.empty((len(table), len(targets)))
        for at, index in enumerate(targets):
            values[:, at], words = numbers(table, index, options.decimal)
            if words.mean() > 0.5:
                raise UserError(
                    f"'{table.name(index)}' holds words. A series to forecast needs numbers, and"
                    " classes need a column of features and no --lags."
                )
            if words.any():
                raise stray_word(table, index, words)
            if pd.Series(values[:, at]).nunique() < 2:
                raise UserError(f"The target '{table.name(index)}' has one value in every row.")
        timeline = series_timeline(table, targets, self.dropped)
        times = [i for i in self.free if i in timeline.sources or self._is_time(i)]
        features = read_features(table, self.free, self.kept, options)
        features = features.without({index: DATES for index in times if index not in self.kept})
        series = Series(np.hstack([values, features.values]), timeline, self.fixed_test)
        data, timeline, notes = make_windows(self._schema(features, None), series, options, tested)
        if missing := int(np.isnan(series.values).sum()):
            notes.append(f"missing cells ({missing:,}) take the value before them, as inputs")
        account = self._ignored(features), int(np.isnan(values).any(1).sum()), table.notes + notes
        return LoadedData(data, self.targets, *account, None, timeline)

    def _is_time(self, index: int) -> bool:
        parts = [name for name in self.table.names if names.date_part(name) is not None]
        name = self.table.name(index)
        is_part = name in parts and len(parts) > 1
        return is_part or names.is_calendar(name) or looks_dated(self.table.columns[index])

    def _could_be_feature(self, index: int) -> bool:
        table = self.table
        if index in table.set_aside or self._is_time(index):
            return False
        values, words = numbers(table, index, self.options.decimal)
        return index in self._curve() or not reason_to_ignore(table, index, values, words)

    def _curve(self) -> set[int]:
        """A lone counter is the x of a curve to be fitted, unless it is named as an ID."""
        if len(self.free) != 1 or names.is_identifier(self.table.name(index := self.free[0])):
            return set()
        values, words = numbers(self.table, index, self.options.decimal)
        unusable = words.any() or np.isnan(values).all() or index in self.table.set_aside
        return set() if unusable else {index}

    def _leaks(self, features: Features, data: Dataset) -> tuple[dict[int, str], dict[int, str]]:
        """By the table's index, the reasons of those to leave out, and of those that stay."""
        found = {features.columns[at].position: leak for at, leak in find_leaks(data).items()}
        found = {index: leak for index, leak in found.items() if index not in self.kept}
        left_out = {index: leak.reason for index, leak in found.items() if leak.derived}
        if len(left_out) == len(features.columns):
            left_out = {}
        return left_out, {i: leak.reason for i, leak in found.items() if i not in left_out}

    def _groups(self, table: Table) -> Integers | None:
        for index in self.group:
            if (missing := is_missing(table.columns[index])).any():
                raise UserError(
                    f"{table.where(int(missing.argmax()), index)}: the group is missing."
                )
            return np.asarray(pd.factorize(table.columns[index])[0])
        return None

    def _schema(self, features: Features, labels: tuple[str, ...] | None) -> Schema:
        table = self.table
        targets = tuple(Column(table.name(index), index) for index in self.targets.columns)
        used = [column.position for column in (*features.columns, *targets)]
        width = max(*used, len(table.columns) - len(table.set_aside) - 1) + 1
        named = any(table.names[index] for index in range(width) if index not in table.targets)
        return Schema(tuple(features.columns), targets, labels, width, named)

    def _ignored(self, features: Features) -> list[tuple[str, str]]:
        reasons = sorted((self.dropped | features.dropped).items())
        return [(self.table.name(index), reason) for index, reason in reasons]
