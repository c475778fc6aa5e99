"""ARFF. SciPy's reader refuses string attributes and space-separated data, and both occur."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from swarmstudy.data.reading.formats import Source
from swarmstudy.data.reading.formats.text import decode, split_cells
from swarmstudy.data.reading.frames import declared_part
from swarmstudy.data.reading.parts import Contents
from swarmstudy.data.reading.table import Table
from swarmstudy.errors import UserError

_ATTRIBUTE = re.compile(r"""^\s*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\{)?""", re.I | re.M)


def read(source: Source) -> Contents:
    file = source.path.name
    parts = re.split(r"^[ \t]*@data\b.*", decode(source), maxsplit=1, flags=re.I | re.M)
    attributes = _ATTRIBUTE.findall(parts[0])
    if len(parts) < 2 or not attributes:
        raise UserError(f"{file} lacks ARFF's @attribute or @data lines.")
    body = re.sub(r"^[ \t]*%.*", "", parts[1], flags=re.M)
    if body.lstrip().startswith("{"):
        raise UserError(f"{file} is sparse ARFF; save it dense, or as CSV.")
    quote = max("'\"", key=body.count)
    grid = split_cells(file, body, quote)
    rows = np.flatnonzero(grid.filled.any(1))
    lines = rows + parts[0].count("\n") + 1
    if (odd := grid.row_lengths[rows] != len(attributes)).any():
        raise UserError(f"{file}, row {lines[odd][0]}: it must hold {len(attributes)} values.")
    columns = [pd.Series(grid.column(index, rows), dtype="str") for index in range(len(attributes))]
    table = Table.of(file, columns, ["".join(attribute[:3]) for attribute in attributes], lines)
    nominal = frozenset(index for index, attribute in enumerate(attributes) if attribute[3])
    return Contents(file, [declared_part(replace(table, categorical=nominal, decimal="."))])
