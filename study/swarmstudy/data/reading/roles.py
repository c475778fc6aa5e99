"""What each of a table's columns is for, by the options and before its values are read."""

from functools import cached_property

import numpy as np

from swarmstudy.data.dataset import Column, Schema
from swarmstudy.data.reading import names
from swarmstudy.data.reading.cells import numbers
from swarmstudy.data.reading.columns import is_constant, reason_to_ignore
from swarmstudy.data.reading.dates import looks_dated
from swarmstudy.data.reading.extent import check_one_table
from swarmstudy.data.reading.features import Features
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.reading.series import repeats_often
from swarmstudy.data.reading.stamps import Stamps, find_stamps
from swarmstudy.data.reading.table import Table
from swarmstudy.data.reading.target import find_targets
from swarmstudy.errors import UserError


class Roles:
    """Columns go by the table's index. `free` ones may become features, and `kept` ones must."""

    def __init__(self, table: Table, options: DataOptions) -> None:
        self.table, self.options = table, options
        self.dropped = dict.fromkeys(table.find(options.ignore, "ignore"), "as asked")
        groups = table.find([] if options.group is None else [options.group], "group")
        if len(groups) > 1:
            raise UserError("'group' must be one column.")
        self.group = next(iter(groups), None)
        self.dropped |= dict.fromkeys(groups, "the group")
        check_one_table(table, set(self.dropped))
        self.targets = find_targets(table, options, set(self.dropped))
        taken = set(self.targets.columns)
        categorical = set(table.find(options.categorical, "categorical"))
        if clash := taken & set(self.dropped):
            raise UserError(f"'{table.name(min(clash))}' cannot be both the target and left out.")
        if clash := taken & categorical:
            name = table.name(min(clash))
            raise UserError(f"'{name}' is the target; give --task classification.")
        self.kept = categorical | set(table.find(options.keep, "keep"))
        self.free = sorted(set(range(len(table.columns))) - taken - set(self.dropped))

    def is_series(self) -> bool:
        """If asked for, or if nothing else in the table varies but dates, IDs and notes."""
        if self.options.lags or self.options.horizon:
            return True
        return not self.kept and not any(map(self._could_be_feature, self.free))

    @cached_property
    def stamps(self) -> list[Stamps]:
        return list(find_stamps(self.table, self.targets.columns, len(self.table)))

    @cached_property
    def dates(self) -> set[int]:
        """The columns that are part of a date."""
        return {index for each in self.stamps if each.kind != "clock" for index in each.sources}

    @cached_property
    def curve(self) -> set[int]:
        """A lone counter is the x of a curve to be fitted, unless it is named as an ID."""
        if len(self.free) != 1 or names.is_identifier(self.table.name(index := self.free[0])):
            return set()
        values, words = numbers(self.table, index, self.options.decimal)
        unusable = words.any() or np.isnan(values).all() or index in self.table.set_aside
        return set() if unusable else {index}

    def schema(self, features: Features, labels: tuple[str, ...] | None) -> Schema:
        table = self.table
        targets = tuple(Column(table.name(index), index) for index in self.targets.columns)
        last_used = max(column.position for column in (*features.columns, *targets))
        width = max(last_used + 1, len(table.columns) - len(table.set_aside))
        named = any(table.names[index] for index in range(width) if index not in table.targets)
        spaced = table.positions[width - 1] >= width
        columns = tuple(features.columns)
        return Schema(columns, targets, labels, width, named, None, spaced, table.in_columns)

    def ignored(self, features: Features) -> list[tuple[str, str]]:
        """Each column that is left out, with the reason."""
        reasons = sorted((self.dropped | features.dropped).items())
        return [(self.table.name(index), reason) for index, reason in reasons]

    def _could_be_feature(self, index: int) -> bool:
        table, column = self.table, self.table.columns[index]
        if index in table.set_aside or is_constant(column):
            return False
        values, words = numbers(table, index, self.options.decimal)
        if index not in self.curve and reason_to_ignore(table, index, values, words):
            return False
        if index in self.curve:  # several samples a year are no steps of a series
            return index not in self.dates or repeats_often(column)
        may_be_date = names.tells_time(table.name(index)) or looks_dated(column)
        return not may_be_date or index not in self.dates
