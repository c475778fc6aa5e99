"""All the files, sheets and variables that the options name -> one table."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from swarmstudy.data.dataset import Schema
from swarmstudy.data.reading import names
from swarmstudy.data.reading.combine import combine, stack
from swarmstudy.data.reading.formats import Source, check_options, open_file
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.reading.orientation import samples_in_columns, targets_in_columns
from swarmstudy.data.reading.parts import Contents, Part, Side, View
from swarmstudy.data.reading.ranges import Ranges, as_ranges, row_ranges, within
from swarmstudy.data.reading.table import Table
from swarmstudy.errors import UserError, listing


def read_table(
    options: DataOptions, folder: Path, schema: Schema | None = None
) -> tuple[Table, int]:
    """The table, and how many rows at its end are fixed test rows.

    `schema` is that of a model which is about to score the rows.
    """
    check_options(options, options.files(folder))
    files = _Files(options, folder, schema)
    training, test = files.sides()
    used = training.parts + test.parts
    if len(set(used)) < len(used):
        raise UserError(
            "One file is given twice; its rows would be both learnt and tested. For test rows"
            " within it, give --test-sheet, --test-inputs or --test-rows."
        )
    rows, test_rows = (row_ranges(getattr(options, key), key) for key in ("rows", "test_rows"))
    table = files.read(training, rows and rows + test_rows)
    tables = _apart(table, rows, test_rows) if test_rows else [table]
    if test.inputs:
        if training.targets and not test.targets:
            _check_holds_targets(test.inputs[0], table)
        tables.append(files.read(test, [], len(table.columns) - len(table.targets)))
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


class _Files:
    """Opens each file once."""

    def __init__(self, options: DataOptions, folder: Path, schema: Schema | None) -> None:
        self.options, self.folder, self.schema = options, folder, schema
        self.opened: dict[str, Contents] = {}

    def sides(self) -> tuple[Side, Side]:
        options, training, test = self.options, Side(), Side()
        for contents in map(self._open, options.path):
            asked_test = Side() if options.test_path else self._asked(contents, test=True)
            side = self._side(contents, self._asked(contents), asked_test.parts)
            chosen_for_them = not (options.sheet or options.inputs or options.has_test)
            if asked_test.parts or (chosen_for_them and self.schema is None):
                test += contents.test_side(side, asked_test)
            training += side
        for contents in map(self._open, options.test_path):
            asked, usual = self._asked(contents, test=True), Side()
            if not asked.inputs:
                usual = self._asked(contents)
            asked = Side(asked.inputs or usual.inputs, asked.targets or usual.targets)
            test += self._side(contents, asked, [])
        training += Side([], self._target_files(options.target_path, test=False))
        elsewhere = options.target_path if options.test_target_sheet else []
        test += Side([], self._target_files(options.test_target_path or elsewhere, test=True))
        if test.targets and not test.inputs:
            raise UserError("Test targets need their inputs: --test-path or --test-sheet.")
        if training.targets or options.join:
            return training, test
        return self._by_file_name(training, test)

    def read(self, side: Side, rows: Ranges, width: int | None = None) -> Table:
        """`width` counts the inputs' columns, if that is known."""
        partner, widths = next(iter(side.targets), None), self._widths(width)
        turned = [samples_in_columns(p, partner, self.options.samples, widths) for p in side.inputs]
        inputs = [
            self._table(p, View(way, rows)) for p, way in zip(side.inputs, turned, strict=True)
        ]
        targets = [
            self._table(part, View(targets_in_columns(part, side.inputs[0], turned[0]), rows))
            for part in side.targets
        ]
        if rows and targets and len({table.first_line for table in inputs + targets}) > 1:
            raise UserError(
                f"The tables of {inputs[0].file} and {targets[0].file} begin in different rows,"
                " so --rows would pair different samples. Move one of them."
            )
        columns = [each for each in self.options.target if not self._is_variable(each)]
        return combine(inputs, targets, self.options.model_copy(update={"target": columns}))

    def notes(self, training: Side, test: Side) -> list[str]:
        uses = dict.fromkeys(training.inputs, "") | dict.fromkeys(training.targets, " (target)")
        uses |= dict.fromkeys(test.inputs, " (test)") | dict.fromkeys(
            test.targets, " (test target)"
        )
        notes = []
        for contents in self.opened.values():
            read = [f"'{part.name}'{uses[part]}" for part in contents.parts if part in uses]
            unused = [f"'{p.name}'" for p in contents.parts if p not in uses and p.shape[0]]
            unused += [f"'{name}'" for name in contents.unreadable]
            if unused:
                notes.append(f"{contents.file}: read {listing(read)}; not used: {listing(unused)}")
            elif len(read) > 1:
                notes.append(f"{contents.file}: read {listing(read)}")
            elif set(contents.parts) & {*training.targets, *test.targets}:
                notes.append(f"{contents.file}: read as targets")
        return notes

    def _open(self, name: str) -> Contents:
        path = self.options.resolved(name, self.folder)
        if (key := os.path.realpath(path)) not in self.opened:
            self.opened[key] = open_file(Source(path, self.options, self.schema))
        return self.opened[key]

    def _wanted_targets(self, contents: Contents, test: bool) -> list[Part]:
        options = self.options
        if contents.kind == "sheet":
            return contents.named(options.test_target_sheet if test else options.target_sheet)
        wanted = options.test_target if test else options.target
        return contents.named([name for name in wanted if not as_ranges(name)])

    def _asked(self, contents: Contents, test: bool = False) -> Side:
        options = self.options
        sheets = options.test_sheet if test else options.sheet
        variables = options.test_inputs if test else options.inputs
        inputs = contents.named(sheets if contents.kind == "sheet" else variables)
        elsewhere = options.target_path or (test and options.test_target_path)
        targets = [] if elsewhere else self._wanted_targets(contents, test)
        return Side(inputs, targets)

    def _side(self, contents: Contents, asked: Side, taken: list[Part]) -> Side:
        if self.options.target or self.options.target_path:
            return contents.training_side(asked, taken, "no")
        return contents.training_side(asked, taken, "optional" if self.schema else "needed")

    def _target_files(self, paths: list[str], test: bool) -> list[Part]:
        parts = []
        for contents in map(self._open, paths):
            asked = self._wanted_targets(contents, test)
            parts += contents.training_side(Side(asked), [], "no").inputs
        return parts

    def _by_file_name(self, training: Side, test: Side) -> tuple[Side, Side]:
        """Files such as X.csv and Y.csv, which were given as if to be stacked."""

        def having(sign: names.Sign) -> list[Part]:
            return [
                part
                for part in training.inputs
                if sign(Path(self._file_of(part).file).stem) or (part.is_matrix and sign(part.name))
            ]

        targets, tests = having(names.is_targets_part), having(names.is_test_part)
        if not 0 < len(targets) < len(training.inputs):
            return training, test
        inputs = [part for part in training.inputs if part not in targets]
        if len(tests) == len(training.inputs):
            tests = []
        ours, theirs = (
            Side(*([p for p in parts if (p in tests) == held_out] for parts in (inputs, targets)))
            for held_out in (False, True)
        )
        return (ours, test + theirs) if ours.inputs else (training, test)

    def _table(self, part: Part, view: View) -> Table:
        table = part.read(view)
        if not len(table):
            raise UserError(f"{table.file} has no rows of data{' in --rows' if view.rows else ''}.")
        if table.names != [""]:
            return table
        contents = self._file_of(part)
        has_own_name = part.is_matrix or len(contents.offered) > 1
        return replace(table, aliases={0: part.name if has_own_name else Path(contents.file).stem})

    def _file_of(self, part: Part) -> Contents:
        return next(contents for contents in self.opened.values() if part in contents.parts)

    def _is_variable(self, name: str | int) -> bool:
        variables = [each for each in self.opened.values() if each.kind == "variable"]
        return any(part.name == name for contents in variables for part in contents.parts)

    def _widths(self, width: int | None) -> set[int]:
        if schema := self.schema:
            return {schema.width, schema.width - len(schema.targets), len(schema.features)}
        return set() if width is None else {width}
