"""ARFF. SciPy's reader refuses string attributes and space-separated data, and both occur."""

import re

import numpy as np

from swarmstudy.data.reading.formats import Source
from swarmstudy.data.reading.formats.text import decode, split_rows
from swarmstudy.data.reading.table import Table, places_of, text_columns
from swarmstudy.errors import UserError

_ATTRIBUTE = re.compile(r"""^\s*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\{)?""", re.I | re.M)


def read(source: Source) -> Table:
    file = source.path.name
    parts = re.split(r"^[ \t]*@data\b.*", decode(source), maxsplit=1, flags=re.I | re.M)
    attributes = _ATTRIBUTE.findall(parts[0])
    if len(parts) < 2 or not attributes:
        raise UserError(f"{file} lacks ARFF's @attribute or @data lines.")
    body = re.sub(r"^[ \t]*%.*", "", parts[1], flags=re.M)
    if body.lstrip().startswith("{"):
        raise UserError(f"{file} is sparse ARFF; save it dense, or as CSV.")
    quote = max("'\"", key=body.count)
    columns, lengths = text_columns(file, split_rows(file, body, quote))
    rows = np.flatnonzero(np.any([(column != "").to_numpy() for column in columns], axis=0))
    lines = rows + parts[0].count("\n") + 1
    if (odd := lengths[rows] != len(attributes)).any():
        raise UserError(f"{file}, row {lines[odd][0]}: it must hold {len(attributes)} values.")
    return Table(
        [column.iloc[rows].reset_index(drop=True) for column in columns],
        ["".join(attribute[:3]) for attribute in attributes],
        [file],
        places_of(lines),
        categorical=frozenset(i for i, attribute in enumerate(attributes) if attribute[3]),
        decimal=".",
    )
