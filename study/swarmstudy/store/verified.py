"""Reading a part, with checks for damage.

Parquet's checksums cover what is in a page. They leave out its header and the file's footer, which
say where values lie and how many there are, so those are checked against each other.
"""

from collections.abc import ItemsView, Iterator
from contextlib import contextmanager
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from swarmstudy.errors import UserError
from swarmstudy.store import schema
from swarmstudy.store.location import Location, open_unchanging


@contextmanager
def opened(path: Location) -> Iterator[pq.ParquetFile]:
    """Whatever fails within is taken for damage, unless it is the bucket."""
    with open_unchanging(path) as file:
        try:
            parquet = pq.ParquetFile(file, pre_buffer=False, page_checksum_verification=True)
            # Releases only add columns, so one column for another is a damaged name.
            theirs, ours = _types(parquet.schema_arrow), _types(schema.RECORD)
            if not (_types(schema.KEY) <= theirs <= ours or ours <= theirs):
                raise ValueError("its columns are not those of a trial")
            yield parquet
        except (MemoryError, FileNotFoundError, UserError):
            raise
        except (pa.ArrowException, OSError, ValueError) as error:
            raise UserError(
                f"{path} is damaged ({error}). Move it away; a run then repeats its trials."
            ) from error


def row_groups(parquet: pq.ParquetFile, columns: list[str]) -> Iterator[pa.Table]:
    """Those of the `columns` that the part has."""
    groups = [parquet.metadata.row_group(number) for number in range(parquet.num_row_groups)]
    places = {name: at for at, name in enumerate(parquet.schema_arrow.names) if name in columns}
    if parquet.metadata.num_rows != sum(group.num_rows for group in groups):
        raise ValueError("its row counts disagree")
    for number, group in enumerate(groups):
        table = parquet.read_row_group(number, list(places), use_threads=False)
        # Only for columns that were read: pyarrow aborts when asked about one that it cannot read.
        chunks = {name: group.column(at) for name, at in places.items()}
        for chunk, following in pairwise(chunks.values()):
            if _start(chunk) + chunk.total_compressed_size > _start(following):
                raise ValueError("its columns overlap")
        miscounted = any(_count_values(table[name]) != chunks[name].num_values for name in chunks)
        if miscounted or len(table) != group.num_rows:
            raise ValueError("values are missing")
        yield table


def _types(columns: pa.Schema) -> ItemsView[str, pa.DataType]:
    return {field.name: field.type for field in columns}.items()


def _start(chunk: pq.ColumnChunkMetaData) -> int:
    first = chunk.dictionary_page_offset if chunk.has_dictionary_page else chunk.data_page_offset
    return int(first)


def _count_values(column: pa.ChunkedArray) -> int:
    """As Parquet counts them: a list that is empty or null takes the place of one."""
    if not pa.types.is_list(column.type):
        return len(column)
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    return int((lengths == 0).sum()) + _count_values(pc.list_flatten(column))
