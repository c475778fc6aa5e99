"""Parquet, and any other DataFrame."""

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from swarmstudy.data.reading.formats import Source
from swarmstudy.data.reading.table import Table, check_size, places_of


def read(source: Source) -> Table:
    with source.path.open("rb") as file:
        parquet = pq.ParquetFile(file)
        check_size(source.path.name, parquet.metadata.num_rows, parquet.metadata.num_columns)
        return from_frame(source.path.name, parquet.read().to_pandas())


def from_frame(name: str, frame: pd.DataFrame) -> Table:
    columns = [column.reset_index(drop=True) for _, column in frame.items()]
    return Table(
        [_plain(column) for column in columns],
        [str(title).strip() for title in frame.columns],
        [name],
        places_of(np.arange(1, len(frame) + 1)),
        categorical=frozenset(i for i, c in enumerate(columns) if c.dtype == "category"),
        decimal=".",
    )


def _plain(column: pd.Series) -> pd.Series:
    if column.dtype.kind not in "fiu":
        return column.astype("str").fillna("").str.strip()
    return column if isinstance(column.dtype, np.dtype) else column.astype(np.float64)
