"""A new table -> the features that a model was trained on."""

from collections import Counter

import numpy as np
import pandas as pd

from swarmbp.base import Floats
from swarmstudy.data.cells import numbers
from swarmstudy.data.columns import categories, category_key, stray_word
from swarmstudy.data.dataset import Column, Schema
from swarmstudy.data.table import Table, places_of
from swarmstudy.errors import UserError, listing

UNSEEN = -1.0


def features_for(schema: Schema, table: Table, decimal: str | None) -> Floats:
    """(rows, features), as in `Dataset`. A category that the model never saw is `UNSEEN`."""
    features = np.empty((len(table), len(schema.features)))
    for at, (column, index) in enumerate(
        zip(schema.features, _positions(schema, table), strict=True)
    ):
        values, words = numbers(table, index, decimal)
        if column.categories is not None:
            values = _recode(table.columns[index], values, column)
        elif words.any():
            raise stray_word(table, index, words)
        features[:, at] = values
    return features


def _positions(schema: Schema, table: Table) -> list[int]:
    file, width = table.files[0], len(table.columns)
    if schema.named and table.names is not None:
        wanted = Counter(column.name for column in schema.features)
        places: dict[str, list[int]] = {}
        for index in range(width):
            places.setdefault(table.name(index), []).append(index)
        if lacking := [name for name in wanted if name not in places]:
            raise UserError(f"{file} lacks the model's column {listing(map(repr, lacking))}.")
        for name, count in wanted.items():
            if len(places[name]) != count:
                raise UserError(f"{file} has {len(places[name])} columns '{name}', not {count}.")
        return [places[column.name].pop(0) for column in schema.features]
    targets = [column.position for column in schema.targets]
    layouts = {
        len(schema.features): list(range(len(schema.features))),
        schema.width - len(targets): [
            c.position - sum(t < c.position for t in targets) for c in schema.features
        ],
        schema.width: [column.position for column in schema.features],
    }
    if width not in layouts:
        raise UserError(
            f"{file} has {width} columns. Without names to match, the model needs"
            f" {' or '.join(map(str, layouts))}, in the order of the file that it learnt from."
        )
    return layouts[width]


def _recode(cells: pd.Series, values: Floats, column: Column) -> Floats:
    known = {key: code for code, key in enumerate(_keys(column.categories or ()))}
    codes, written = categories(cells, values)
    ours = np.array([*(known.get(key, UNSEEN) for key in _keys(written)), np.nan])
    return np.asarray(ours[np.nan_to_num(codes, nan=-1).astype(int)])


def _keys(written: tuple[str, ...]) -> list[tuple[bool, float, str]]:
    table = Table([pd.Series(written, dtype="str")], None, [""], places_of(np.arange(len(written))))
    return list(map(category_key, written, numbers(table, 0, ".")[0]))
