"""The one rule for which cells are the same category: in files, new rows and DataFrames alike.

Spellings of one number, such as 1 and 1.0, are one category, as are texts that differ only in
their spaces.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from swarmbp.base import Floats
from swarmstudy.data.reading.cells import MISSING, numbers
from swarmstudy.data.reading.table import Table, as_text, places_of

_UNSEEN = -1.0


def find_categories(
    column: pd.Series, values: Floats | None = None, missing: Sequence[str] = MISSING
) -> tuple[Floats, tuple[str, ...]]:
    """Each cell's category number or NaN, and the categories as first written, numbers first.

    `values` are the cells as numbers, where a file's own decimal mark has been applied.
    """
    text = as_text(column)
    codes, written = pd.factorize(text.mask(text.isin(missing)))
    found, first_rows = np.unique(codes, return_index=True)
    keys = _keys(written, None if values is None else values[first_rows[found >= 0]])
    spelling = dict(reversed(list(zip(keys, written, strict=True))))
    rank = {key: place for place, key in enumerate(sorted(spelling))}
    ranks = np.array([*(rank[key] for key in keys), np.nan])
    return ranks[codes], tuple(str(spelling[key]) for key in rank)


def match_categories(known: Sequence[str], column: pd.Series, values: Floats | None) -> Floats:
    """Each cell's place in `known`: NaN if it is missing, and -1 if it is not among them."""
    missing = ["", *(marker for marker in MISSING if marker not in known)]
    codes, written = find_categories(column, values, missing)
    place = {key: at for at, key in enumerate(_keys(known))}
    places = np.array([*(place.get(key, _UNSEEN) for key in _keys(written)), np.nan])
    return np.asarray(places[np.nan_to_num(codes, nan=-1).astype(int)])


def _keys(written: Sequence[str], values: Floats | None = None) -> list[tuple[bool, float, str]]:
    if values is None:
        rows = places_of(np.arange(len(written)))
        values, _ = numbers(Table([pd.Series(written, dtype="str")], None, [""], rows), 0, ".")
    # Past 2**53, a float cannot tell neighbouring codes apart.
    return [
        (False, float(value), "") if abs(value) < 2**53 else (True, 0.0, " ".join(text.split()))
        for text, value in zip(written, values, strict=True)
    ]
