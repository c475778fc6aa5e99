"""Dates and times, as people write them."""

import re
import warnings

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from swarmstudy.data.reading.cells import DATE, MISSING_NUMBER

_YEAR, _MONTH = r"(?:19|20)\d\d", "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_ANY_DATE = re.compile(
    rf"{DATE}|{_YEAR}(?:[-/]\d\d?|年(?:\d\d?月.*)?|[01]\d[0-3]\d)"
    rf"|(?:\d\d?[- ])?{_MONTH}[- .]+\d[-,:\d APM]+",
    re.IGNORECASE,
)
_FIRST_LOOK = 20
_MOST = 0.9


def looks_dated(column: pd.Series) -> bool:
    cells = map(str, column.iloc[:_FIRST_LOOK].tolist())
    dated = [bool(_ANY_DATE.fullmatch(cell)) for cell in cells if cell not in MISSING_NUMBER]
    return any(dated) and sum(dated) >= _MOST * len(dated)


def read_dates(text: pd.Series) -> list[pd.Series]:
    """Every reading that fits nearly all cells, since 01/02/03 alone does not say which it is."""
    text = text.mask(text.isin(MISSING_NUMBER))
    text = text.str.replace("[年月]", "-", regex=True).str.replace("[时点分]", ":", regex=True)
    text = text.str.replace("日 ?", " ", regex=True).str.strip(" -:秒")
    text = text.str.replace("-?Q", "-0", regex=True)  # quarters have the order of months 1 to 4

    def parsed(layouts: list[tuple[str, bool]]) -> list[pd.Series]:
        readings = (
            pd.to_datetime(text, format=layout, dayfirst=day_first, errors="coerce", utc=True)
            for layout, day_first in layouts
        )
        return [dates for dates in readings if dates.count() >= _MOST * text.count()]

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # that a guess goes against `dayfirst`
        layouts = [(layout, False) for layout in _layouts(next(iter(text.dropna()), ""))]
        # Cell by cell is a hundred times slower, but copes with any mixture.
        return parsed(layouts) or parsed([("mixed", False), ("mixed", True)])


def _layouts(cell: str) -> list[str]:
    if re.match(_YEAR, cell):
        return ["ISO8601"]
    # pandas guesses no layout that has a year of two digits.
    year_last = re.sub(r"^(\d\d?[-/.]\w+[-/.])(\d\d)\b", r"\g<1>20\2", cell)
    guesses = [guess_datetime_format(year_last, dayfirst=first) for first in (False, True)]
    if year_last != cell:
        guesses.append(guess_datetime_format(f"20{cell}"))
        guesses = [guess and guess.replace("%Y", "%y") for guess in guesses]
    return list(dict.fromkeys(filter(None, guesses)))
