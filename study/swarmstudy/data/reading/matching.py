"""A new table -> the features that a model was trained on."""

from collections import Counter

import numpy as np

from swarmbp.base import Floats
from swarmstudy.data.dataset import Schema
from swarmstudy.data.reading.categories import match_categories
from swarmstudy.data.reading.cells import numbers
from swarmstudy.data.reading.columns import stray_word
from swarmstudy.data.reading.table import Table
from swarmstudy.errors import UserError, listing


def features_for(schema: Schema, table: Table, decimal: str | None) -> Floats:
    """(rows, features), as in `Dataset`."""
    features = np.empty((len(table), len(schema.features)))
    for at, index in enumerate(_positions(schema, table)):
        categories = schema.features[at].categories
        values, words = numbers(table, index, decimal)
        if categories is not None:
            values = match_categories(categories, table.columns[index], values)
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
