"""Reading a part, with checks for damage.

Parquet's checksums cover what is in a page. They leave out its header and the file's footer, which
say where values lie and how many there are, so those are checked against each other.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from swarmstudy.store import schema


def row_groups(file: BinaryIO, columns: list[str] | None) -> Iterator[pa.Table]:
    parquet = pq.ParquetFile(file, page_checksum_verification=True)
    groups = [parquet.metadata.row_group(number) for number in range(parquet.num_row_groups)]
    if not parquet.schema_arrow.equals(schema.RECORD):
        raise ValueError("its columns are not those of a trial")
    if parquet.metadata.num_rows != sum(group.num_rows for group in groups):
        raise ValueError("its row counts disagree")
    for number, group in enumerate(groups):
        table = parquet.read_row_group(number, columns, use_threads=False)
        # Only for columns that were read: pyarrow aborts when asked about one that it cannot read.
        chunks = {
            name: group.column(at)
            for at, name in enumerate(schema.RECORD.names)
            if name in table.column_names
        }
        for chunk, following in pairwise(chunks.values()):
            if _start(chunk) + chunk.total_compressed_size > _start(following):
                raise ValueError("its columns overlap")
        miscounted = any(_count_values(table[name]) != chunks[name].num_values for name in chunks)
        if miscounted or len(table) != group.num_rows:
            raise ValueError("values are missing")
        yield table


def _start(chunk: pq.ColumnChunkMetaData) -> int:
    return int(
        chunk.dictionary_page_offset if chunk.has_dictionary_page else chunk.data_page_offset
    )


def _count_values(column: pa.ChunkedArray) -> int:
    """As Parquet counts them: a list that is empty or null takes the place of one."""
    if not pa.types.is_list(column.type):
        return len(column)
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    return int((lengths == 0).sum()) + _count_values(pc.list_flatten(column))
