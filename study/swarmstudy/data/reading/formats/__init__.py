"""One reader for each kind of file. Each is imported only when its kind is met."""

import importlib
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from swarmstudy import limits
from swarmstudy.data.dataset import Schema
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.reading.parts import Contents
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
    **dict.fromkeys(["sheet", "target_sheet", "test_sheet", "test_target_sheet"], ("workbook",)),
    **dict.fromkeys(["inputs", "test_inputs", "test_target"], ("matlab",)),
    "encoding": ("text", "arff"),
    "header": ("text", "workbook"),
}


@dataclass(frozen=True)
class Source:
    """`schema` is that of a model which is about to score this file."""

    path: Path
    options: DataOptions
    schema: Schema | None = None


def check_options(options: DataOptions, paths: list[Path]) -> None:
    readers = set(map(_reader, paths))
    for option, owners in _OWN_OPTIONS.items():
        if getattr(options, option) not in (None, []) and not set(owners) & readers:
            kind = f"a file like {paths[0].name}" if paths else "a frame"
            raise UserError(f"'{option}' does not apply to {kind}.")


def open_file(source: Source) -> Contents:
    path, reader = source.path, _reader(source.path)
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    if path.stat().st_size > limits.FILE_BYTES:
        raise UserError(f"{path.name} is larger than the limit of {limits.FILE_BYTES >> 20} MiB.")
    if reader == "matlab" and not find_spec("pymatreader"):  # see pyproject.toml
        raise UserError(
            f"{path.name} needs pymatreader, which this Python lacks. Try `pip install"
            " pymatreader`, or save the data with writematrix(X, 'data.csv')."
        )
    read = importlib.import_module(f"{__name__}.{reader}").read
    try:
        contents: Contents = read(source)
    except (UserError, MemoryError):
        raise
    except Exception as error:  # every library has errors of its own for a damaged file
        raise UserError(f"{path.name} cannot be read as a {reader} file: {error}") from error
    return contents


def _reader(path: Path) -> str:
    return _READERS.get(path.suffix.lower(), "text")
