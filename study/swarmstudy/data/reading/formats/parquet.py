"""Parquet."""

import pyarrow.parquet as pq

from swarmstudy.data.reading.formats import Source
from swarmstudy.data.reading.frames import declared_part, from_frame
from swarmstudy.data.reading.grid import check_size
from swarmstudy.data.reading.parts import Contents


def read(source: Source) -> Contents:
    name = source.path.name
    with source.path.open("rb") as file:
        parquet = pq.ParquetFile(file)
        shape = parquet.metadata.num_rows, parquet.metadata.num_columns
        check_size(name, *(shape[::-1] if source.options.samples == "columns" else shape))
        return Contents(name, [declared_part(from_frame(name, parquet.read().to_pandas()))])
