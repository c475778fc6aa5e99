"""Delimited text: commas, semicolons, tabs, bars or spaces."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from swarmstudy import limits
from swarmstudy.data.reading.cells import is_word
from swarmstudy.data.reading.formats import Source
from swarmstudy.data.reading.grid import Grid, check_cells
from swarmstudy.data.reading.layout import find_table
from swarmstudy.data.reading.parts import Contents, Part, View
from swarmstudy.data.reading.table import Table
from swarmstudy.errors import UserError

# Unlimited detection takes short GBK text for Korean. Valid UTF-8 is no accident, so it comes
# first: the library's own ranking takes "Δt, m²" for GBK.
_ENCODINGS = ["utf_8"], ["utf_16", "gb18030", "cp1252"]
_SPACES = " "
_DELIMITERS = ("\t", ";", "|", ",", "，", _SPACES)
_LEAST_LINES, _SAMPLE_LINES, _SAMPLE_CHARACTERS = 20, 200, 200_000
_BLOCK_BYTES = 1 << 22


def read(source: Source) -> Contents:
    name = source.path.name
    grid = split_cells(name, decode(source))

    def table(view: View) -> Table:
        cells = grid.turned() if view.in_columns else grid
        header, delimited = source.options.header, not view.in_columns
        return find_table(name, cells, header, source.schema, view.rows, delimited)

    return Contents(name, [Part("", grid.shape, table)])


def decode(source: Source) -> str:
    content, encoding = source.path.read_bytes(), source.options.encoding
    try:
        text = content.decode(encoding) if encoding else _detected(content)
    except LookupError:
        raise UserError(f"There is no text encoding '{encoding}'.") from None
    except UnicodeError:
        text = None
    if text is None or "\0" in text:
        tried = encoding or "UTF-8, UTF-16, GBK or Windows-1252"
        raise UserError(f"{source.path.name} is not text in {tried}. Name its --encoding.")
    return text.removeprefix("\ufeff").removesuffix("\x1a")


def _detected(content: bytes) -> str | None:
    for encodings in _ENCODINGS:
        # No threshold, as a table of units and symbols is no prose.
        if matches := charset_normalizer.from_bytes(
            content, cp_isolation=encodings, threshold=math.inf, enable_fallback=False
        ):
            return str(matches.best())
    return None


def split_cells(file: str, text: str, quote: str = '"') -> Grid:
    sample = list(islice((line for line in _lines(text) if line.strip()), _SAMPLE_LINES))
    longest = max(map(len, sample), default=1)
    delimiter = _delimiter(sample[: _LEAST_LINES + _SAMPLE_CHARACTERS // longest], quote)
    regular = _split_regular(file, text, delimiter, quote)
    return regular or Grid.of(file, _split_by_row(file, text, delimiter, quote))


def _split_regular(file: str, text: str, delimiter: str, quote: str) -> Grid | None:
    """Arrow is several times as fast, but takes only rows of one length, each on one line."""
    padded = delimiter == _SPACES or (quote in text and f" {quote}" in text)
    if padded or not delimiter.isascii() or "\r\r" in text[:_SAMPLE_CHARACTERS]:
        return None
    width = len(next(_split(_lines(text), delimiter, quote), []))
    if len(text) > limits.TABLE_CELLS:  # a shorter text cannot hold too many
        check_cells(file, width * text.count("\n"))
    names = [str(number) for number in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, quote_char=quote, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    cells = pa.concat_arrays([chunk for column in table.columns for chunk in column.chunks])
    lengths = np.full(width, len(table))
    del table  # trimming makes another copy
    if not width or (quote in text and pc.any(pc.match_substring(cells, "\n")).as_py()):
        return None
    if not text.isascii() or any(space in text for space in {" ", "\t"} - {delimiter}):
        cells = pc.utf8_trim_whitespace(cells)
    return Grid(cells, lengths, transposed=True)


def _split_by_row(file: str, text: str, delimiter: str, quote: str) -> Iterator[list[str]]:
    for number, row in enumerate(_split(_lines(text), delimiter, quote), start=1):
        # An unclosed quote swallows the rows below it into one cell.
        if row and "\n" in (last := row[-1]) and last.count(delimiter) >= max(2, len(row)):
            raise UserError(f"{file}, row {number}: a quotation mark is never closed.")
        yield row


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+", text))


def _split(lines: Iterable[str], delimiter: str, quote: str) -> Iterator[list[str]]:
    if delimiter == _SPACES:
        lines = (" ".join(line.split()) for line in lines)
    return csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True)


def _delimiter(sample: list[str], quote: str) -> str:
    """The one that gives rows of one width, whose cells are numbers and hold no delimiter."""
    # One column with decimal commas shows by its header, or by zeros after a comma.
    lone = len(sample) > 2 and all(re.fullmatch(r"-?\d+(,\d+)?\s*", line) for line in sample[1:])
    if lone and ("," not in sample[0] or re.search(r",0\d", "".join(sample))):
        return ";"
    fits = {delimiter: _fit(sample, delimiter, quote) for delimiter in _DELIMITERS}
    (tab_rows, tab_cells), (space_rows, space_cells) = fits["\t"], fits[_SPACES]
    # Tabs are spaces too, and only tabs can keep an empty cell or a label such as "type 1".
    if tab_rows >= space_rows and tab_cells > space_cells - 0.3:
        del fits[_SPACES]
    return max(fits, key=lambda mark: (fits[mark][0] > 1 / 3, sum(fits[mark])))


def _fit(sample: list[str], delimiter: str, quote: str) -> tuple[float, float]:
    """The share of rows that have the usual width, and a mark up to 1 for their cells."""
    try:
        rows = list(_split(sample, delimiter, quote))
    except csv.Error:  # it leaves a long line as one cell
        rows = []
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0, -2
    width, count = max(widths.items(), key=lambda item: item[0] * item[1])
    cells = [cell.strip() for row in rows if len(row) == width for cell in row[:200]]
    words = list(filter(is_word, cells))
    stronger = _DELIMITERS[: _DELIMITERS.index(delimiter)]
    unsplit = sum(any(mark in word for mark in stronger) for word in words)
    return count / len(rows), 1 - (len(words) + 2 * unsplit) / len(cells)
