"""One reader for each kind of file. Each is imported only when its kind is met."""

import importlib
from dataclasses import dataclass
from pathlib import Path

from swarmstudy import limits
from swarmstudy.data.dataset import Schema
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.reading.table import Table
from swarmstudy.errors import UserError

# Any other suffix is read as delimited text.
_READERS = {
    ".xlsx": "workbook",
    ".xlsm": "workbook",
    ".xls": "workbook",
    ".parquet": "parquet",
    ".arff": "arff",
    ".mat": "matlab",
}
_OWN_OPTIONS = {
    "sheet": ("workbook",),
    "inputs": ("matlab",),
    "samples": ("matlab",),
    "encoding": ("text", "arff"),
    "header": ("text", "workbook"),
}


@dataclass(frozen=True)
class Source:
    """`schema` is that of a model which is about to score this file."""

    path: Path
    options: DataOptions
    schema: Schema | None = None

    @property
    def expected_names(self) -> list[str]:
        named = self.schema and self.schema.named
        return [column.name for column in self.schema.features] if self.schema and named else []


def read_tables(
    paths: list[Path], options: DataOptions, schema: Schema | None = None
) -> list[Table]:
    readers = [_READERS.get(path.suffix.lower(), "text") for path in paths]
    for option, owners in _OWN_OPTIONS.items():
        if getattr(options, option) is not None and not set(owners) & set(readers):
            raise UserError(f"'{option}' does not apply to a file like {paths[0].name}.")
    sources = (Source(path, options, schema) for path in paths)
    return list(map(_read, sources, readers))


def _read(source: Source, reader: str) -> Table:
    path = source.path
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    if path.stat().st_size > limits.FILE_BYTES:
        raise UserError(f"{path.name} is larger than the limit of {limits.FILE_BYTES >> 20} MiB.")
    read = importlib.import_module(f"{__name__}.{reader}").read
    try:
        table: Table = read(source)
    except (UserError, MemoryError):
        raise
    except Exception as error:  # every library has errors of its own for a damaged file
        raise UserError(f"{path.name} cannot be read as a {reader} file: {error}") from error
    if not len(table):
        raise UserError(f"{path.name} has no rows of data.")
    return table
