"""Delimited text: commas, semicolons, tabs, bars or spaces."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import charset_normalizer

from swarmstudy.data.reading.cells import is_word
from swarmstudy.data.reading.formats import Source
from swarmstudy.data.reading.layout import find_table
from swarmstudy.data.reading.table import Table, text_columns
from swarmstudy.errors import UserError

# Unlimited detection takes short GBK text for Korean.
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_SPACES = " "
_DELIMITERS = ("\t", ";", "|", ",", "，", _SPACES)
_SAMPLE_LINES = 200


def read(source: Source) -> Table:
    name, text = source.path.name, decode(source)
    grid, lengths = text_columns(name, split_rows(name, text))
    return find_table(name, grid, source.options.header, source.expected_names, lengths)


def decode(source: Source) -> str:
    encoding = source.options.encoding
    matches = charset_normalizer.from_bytes(
        source.path.read_bytes(),
        cp_isolation=[encoding] if encoding else _ENCODINGS,
        threshold=math.inf,  # a table of units and symbols is no prose
        enable_fallback=False,
    )
    # The library's own ranking takes UTF-8 such as "Δt, m²" for GBK; valid UTF-8 is no accident.
    match = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
    if match is None or "\0" in str(match):
        tried = encoding or "UTF-8, UTF-16, GBK or Windows-1252"
        raise UserError(f"{source.path.name} is not text in {tried}. Name its --encoding.")
    return str(match).removeprefix("\ufeff").removesuffix("\x1a")


def split_rows(file: str, text: str, quote: str = '"') -> Iterator[list[str]]:
    sample = list(islice((line for line in _lines(text) if line.strip()), _SAMPLE_LINES))
    delimiter = _delimiter(sample, quote)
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
    fits = {delimiter: _fit(sample, delimiter, quote) for delimiter in _DELIMITERS}
    (tab_rows, tab_cells), (space_rows, space_cells) = fits["\t"], fits[_SPACES]
    # Tabs are spaces too, and only tabs can keep an empty cell or a label such as "type 1".
    if tab_rows >= space_rows and tab_cells > space_cells - 0.3:
        del fits[_SPACES]
    return max(fits, key=lambda mark: (fits[mark][0] > 1 / 3, sum(fits[mark])))


def _fit(sample: list[str], delimiter: str, quote: str) -> tuple[float, float]:
    """The share of rows that have the usual width, and a mark up to 1 for their cells."""
    rows = list(_split(sample, delimiter, quote))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0, -2
    width, count = max(widths.items(), key=lambda item: item[0] * item[1])
    cells = [cell.strip() for row in rows if len(row) == width for cell in row[:200]]
    words = list(filter(is_word, cells))
    stronger = _DELIMITERS[: _DELIMITERS.index(delimiter)]
    unsplit = sum(any(mark in word for mark in stronger) for word in words)
    return count / len(rows), 1 - (len(words) + 2 * unsplit) / len(cells)
