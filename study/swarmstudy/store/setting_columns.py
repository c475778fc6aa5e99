"""Settings as typed columns."""

import contextlib
import json
from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow as pa

from swarmstudy.methods.layers import with_widths
from swarmstudy.methods.presets import Settings

# These keep their type beside nulls.
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


def of_configuration(row: Any) -> Settings:
    """Those in effect, and a grid's other axes. What a sweep varies has no one value."""
    settings: Settings = row.axes | with_widths(row.settings)
    if not row.sweep:
        return settings
    varied = dict.fromkeys(row.sweep.space)
    return varied | settings | {"budget": row.sweep.budget, "sampler": row.sweep.sampler}


def setting_columns(rows: list[Settings], keys: Iterable[str] = ()) -> pd.DataFrame:
    """A column for each of `keys`, and for every other key that a row has."""
    keys = dict.fromkeys([*keys, *(key for row in rows for key in row)])
    columns = {key: _typed([row.get(key) for row in rows]) for key in keys}
    return pd.DataFrame(columns, index=range(len(rows)))


def _typed(values: list[Any]) -> pd.Series:
    """JSON text if they are lists or share no type. Only a number can be without any value."""
    kinds = {type(value) for value in values if value is not None}
    if kinds in ({str}, {bool}) or kinds <= {int, float}:
        with contextlib.suppress(pa.ArrowInvalid, OverflowError):  # an integer too long for it
            column = pa.array(values, None if kinds else pa.float64())
            return column.to_pandas(types_mapper=_NULLABLE.get if column.null_count else None)
    return pa.array([None if value is None else json.dumps(value) for value in values]).to_pandas()
