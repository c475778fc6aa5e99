"""A new table -> the columns that a model was trained on."""

from collections import Counter
from collections.abc import Callable
from itertools import product

import numpy as np

from swarmbp.base import Floats
from swarmstudy.data.dataset import Column, Schema
from swarmstudy.data.reading.categories import BOOLEANS, UNSEEN, folded, match_categories
from swarmstudy.data.reading.cells import is_missing, numbers
from swarmstudy.data.reading.columns import stray_word
from swarmstudy.data.reading.table import Table, as_text
from swarmstudy.errors import UserError, listing

# Cells (rows, columns) -> a mask of those that training saw nothing like.
Strange = Callable[[Floats], np.ndarray]

_SAMPLE_ROWS = 200
# In strange cells a row: by how much one reading of unnamed columns must beat the others.
_CLEARLY = 0.5


def find_columns(schema: Schema, table: Table, decimal: str | None, strange: Strange) -> list[int]:
    """The table's index of each of the schema's `inputs`."""
    if schema.named and any(table.names[i] for i in _own(table)):
        return _by_name(schema, table)
    return _by_position(schema, table, decimal, strange)


def read_columns(schema: Schema, table: Table, found: list[int], decimal: str | None) -> Floats:
    """(rows, inputs), as in `Dataset`."""
    cells = np.empty((len(table), len(found)))
    for at, (column, index) in enumerate(zip(schema.inputs, found, strict=True)):
        cells[:, at], words = _read(column, table, index, decimal)
        if words.any():
            raise stray_word(table, index, words)
    return cells


def _read(
    column: Column, table: Table, index: int, decimal: str | None
) -> tuple[Floats, np.ndarray]:
    values, words = numbers(table, index, decimal)
    if column.categories is not None:
        codes = match_categories(column.categories, table.columns[index], values)
        return codes, np.zeros_like(words)
    if words.any():
        truths = as_text(table.columns[index]).str.lower().map(BOOLEANS).to_numpy(float)
        return np.where(words, truths, values), words & np.isnan(truths)
    return values, words


def _own(table: Table) -> list[int]:
    apart = {*table.set_aside, *table.targets}
    return [index for index in range(len(table.columns)) if index not in apart]


def _by_name(schema: Schema, table: Table) -> list[int]:
    """Letter case counts only where it tells names apart."""
    wanted = Counter(column.name for column in schema.inputs)
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for index in range(len(table.columns)):
        exact.setdefault(name := table.name(index), []).append(index)
        if not table.names[index]:  # it may stand after fewer blank columns than in training
            name = f"column {index + 1}"
        if table.name(index) not in wanted:
            loose.setdefault(folded(name), []).append(index)
    alike = Counter(map(folded, wanted))
    places = {
        name: exact.get(name) or (loose.get(folded(name), []) if alike[folded(name)] == 1 else [])
        for name in wanted
    }
    if lacking := [name for name in wanted if not places[name]]:
        raise UserError(f"{table.file} lacks the model's column {listing(map(repr, lacking))}.")
    for name, count in wanted.items():
        if len(places[name]) != count:
            raise UserError(f"{table.file} has {len(places[name])} columns '{name}', not {count}.")
    return [places[column.name].pop(0) for column in schema.inputs]


def _by_position(schema: Schema, table: Table, decimal: str | None, strange: Strange) -> list[int]:
    """Where several layouts have the table's width, its values must tell them apart."""
    own, layouts = _own(table), _layouts(schema)
    sample = table.rows(np.arange(min(len(table), _SAMPLE_ROWS)))
    written = [index for index in own if not is_missing(table.columns[index]).all()] or own
    counted = _counts_rows(sample, first := written[0], decimal)
    # A first column of row numbers, or a blank one, may be none that the training file had.
    choices = [own, *([written] if own[0] != first else []), *([written[1:]] if counted else [])]
    fitting = {
        tuple(columns[place] for place in places)
        for columns, (width, places) in product(choices, layouts)
        if width == len(columns)
    }
    if not fitting:
        widths = " or ".join(map(str, sorted({width for width, _ in layouts})))
        raise UserError(
            f"{table.file} has {len(own)} columns. Without names to match, the model needs"
            f" {widths}, in the order of the file that it learnt from."
        )

    def misfit(indices: tuple[int, ...]) -> float:
        pairs = zip(schema.inputs, indices, strict=True)
        read = [_read(column, sample, index, decimal) for column, index in pairs]
        cells, words = (np.column_stack(each) for each in zip(*read, strict=True))
        odd = (words | (cells == UNSEEN) & _categorical(schema) | strange(cells)).sum(1).mean()
        # A first column is passed over if it counts the rows or names them, and hardly else.
        if first in indices:
            return float(odd + _CLEARLY * counted)
        is_label = counted or numbers(sample, first, decimal)[1].all()
        is_target = any(column.position == 0 for column in schema.targets)
        return float(odd + _CLEARLY * (not is_label and not is_target))

    ranked = sorted(sorted(fitting), key=misfit) if len(fitting) > 1 else list(fitting)
    if len(ranked) > 1 and misfit(ranked[1]) - misfit(ranked[0]) < _CLEARLY:
        one, other = (listing((table.positions[i] + 1 for i in each), 8) for each in ranked[:2])
        raise UserError(
            f"{table.file} has no header, and the model's columns may be its columns {one} or"
            f" {other}. Save it with nothing but the model's {len(schema.inputs)} columns."
        )
    return list(ranked[0])


def _categorical(schema: Schema) -> np.ndarray:
    return np.array([column.categories is not None for column in schema.inputs])


def _layouts(schema: Schema) -> set[tuple[int, tuple[int, ...]]]:
    """Widths and the inputs' places: with or without the targets, and the columns left out."""
    inputs = [column.position for column in schema.inputs]
    targets = {column.position for column in schema.targets} - set(inputs)
    ignored = set(range(schema.width)) - targets - set(inputs)
    layouts = set()
    for some, others in product([targets, set()], [ignored, set()]):
        place = {position: at for at, position in enumerate(sorted({*inputs, *some, *others}))}
        layouts.add((len(place), tuple(place[position] for position in inputs)))
    return layouts


def _counts_rows(table: Table, index: int, decimal: str | None) -> bool:
    values, _ = numbers(table, index, decimal)
    return len(values) > 2 and bool((np.diff(values) == 1).all() and values[0] % 1 == 0)
