"""Remarks on a dataset that follows the rules of reading, but may not be what was meant."""

from collections.abc import Iterator

import pandas as pd

from swarmbp.base import Floats, Integers
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.reading.options import DataOptions

_LEAST_ROWS_A_CLASS = 5
_FIRST_LOOK = 2000


def hints(data: Dataset, options: DataOptions) -> Iterator[str]:
    schema, (rows, width) = data.schema, data.features.shape
    if schema.labels is None and not (options.target or options.task or options.builtin):
        few = len(pd.unique(data.features[:, 0])) <= min(20, rows / 5)
        if few and schema.features[0].position == 0:
            yield "the first column has few values; if it is the label, give --target 1"
        if width > rows:
            yield "there are more columns than rows; each sample must be a row"
    if schema.labels and rows >= _LEAST_ROWS_A_CLASS * len(schema.labels):
        for column, values in zip(schema.features, data.features.T, strict=True):
            if all(_same_groups(values[:n], data.truth[:n]) for n in (_FIRST_LOOK, rows)):
                yield f"{column.name!r} gives the label away; if it is a copy, give it to --ignore"


def _same_groups(values: Floats, classes: Floats | Integers) -> bool:
    return bool((pd.factorize(values)[0] == pd.factorize(classes)[0]).all())
