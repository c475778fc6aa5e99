"""The one rule for which cells are the same category: in files, new rows and DataFrames alike.

Spellings of one number, such as 1 and 1.0, are one category, as are TRUE and True, and texts that
differ only in their spaces.
"""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from swarmbp.base import Floats
from swarmstudy.data.reading.cells import MISSING, numbers
from swarmstudy.data.reading.table import Table, as_text

# Whether it is text; else its number; else its text.
Key = tuple[bool, float, str]

UNSEEN = -1.0
BOOLEANS = {"false": 0.0, "true": 1.0}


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
    """Each cell's place in `known`: NaN if it is missing, and -1 if it is not among them.

    A cell that is none of them is the one, if there is just one, that it resembles.
    """
    missing = ["", *(marker for marker in MISSING if marker not in known)]
    codes, written = find_categories(column, values, missing)
    place = {key: at for at, key in enumerate(_keys(known))}
    alike: dict[Key, float] = {}
    for key, at in place.items():
        alike[_loose(key)] = UNSEEN if _loose(key) in alike else at
    places = [place.get(key, alike.get(_loose(key), UNSEEN)) for key in _keys(written)]
    return np.array([*places, np.nan]).take(np.nan_to_num(codes, nan=-1).astype(int))


def lookalikes(categories: Sequence[str]) -> list[str]:
    """Those that differ from another only in case or width."""
    loose = list(map(_loose, _keys(categories)))
    counts = Counter(loose)
    return [name for name, key in zip(categories, loose, strict=True) if counts[key] > 1]


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _keys(written: Sequence[str], values: Floats | None = None) -> list[Key]:
    if values is None:
        column = pd.Series(written, dtype="str")
        values, _ = numbers(Table.of("", [column], [], np.arange(len(written))), 0, ".")
    tidy = (" ".join(unicodedata.normalize("NFC", text).split()) for text in written)
    texts = (text.title() if text.lower() in BOOLEANS else text for text in tidy)
    # Past 2**53, a float cannot tell neighbouring codes apart.
    return [
        (False, float(value), "") if abs(value) < 2**53 else (True, 0.0, text)
        for text, value in zip(texts, values, strict=True)
    ]


def _loose(key: Key) -> Key:
    is_text, number, text = key[0], key[1], folded(key[2])
    return (False, BOOLEANS[text], "") if text in BOOLEANS else (is_text, number, text)
