"""Dates and times, as people write them."""

import re
import warnings
from datetime import timedelta

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from swarmstudy.data.reading.cells import MISSING_NUMBER, is_number

_YEAR, _MONTH = r"(?:19|20)\d\d", "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
YEARLESS = r"\d\d?月"
TIME_OF_DAY = r"\d{1,2}:\d{2}(?::[\d.]+)?(?: ?[AP]M)?"
# Whatever holds a whole date or a time of day is one, however it is dressed.
_ANY_DATE = re.compile(
    rf".{{0,30}}(?<!\d)(?:\d\d?[:：]\d\d|\d{{4}}[-/.年]\d\d?[-/.月]\d\d?|\d\d?月\d\d?日)(?!\d).{{0,24}}"
    rf"|\d\d?[-/.]\d\d?[-/.]\d{{2,4}}|\d{{4}}[- ]?Q[1-4]"
    rf"|{_YEAR}(?:[-/M]\d\d?|年(?:\d\d?月.*)?|[01]\d[0-3]\d(?:[ T_-]\d{{2,6}})?)"
    rf"|(?:\d\d?[- ]?)?{_MONTH}[- .]*\d[-,\d ]+",
    re.IGNORECASE,
)
_OFFSET = re.compile(r":\d\d(?:\.\d+)? ?([-+])(\d\d):?(\d\d)$")
_EXCEL_DAYS = 10_000, 73_050  # from 1927 to 2099
_FIRST_LOOK = 20
_MOST = 0.9


def looks_dated(column: pd.Series) -> bool:
    first = str(column.array[0]) if len(column) else ""
    if is_number(first) and not _ANY_DATE.fullmatch(first):
        return False
    cells = map(str, column.iloc[:_FIRST_LOOK].tolist())
    dated = [bool(_ANY_DATE.fullmatch(cell)) for cell in cells if cell not in MISSING_NUMBER]
    return any(dated) and sum(dated) >= _MOST * len(dated)


def read_dates(text: pd.Series) -> list[pd.Series]:
    """Every reading that fits nearly all cells, since 01/02/03 alone does not say which it is.

    Times are on the clock of the last cell.
    """
    text = text.mask(text.isin(MISSING_NUMBER))
    text = text.str.replace("(?:星期|周).", "", regex=True).str.replace("：", ":")
    text = text.str.replace("上午 ?(.*)", r"\1 AM", regex=True)
    text = text.str.replace("下午 ?(.*)", r"\1 PM", regex=True)
    text = text.str.replace(f"^({YEARLESS})", r"2000年\1", regex=True)  # a leap year
    text = text.str.replace("[年月]", "-", regex=True).str.replace("[时点分]", ":", regex=True)
    text = text.str.replace("日 ?", " ", regex=True).str.strip(" -:秒")
    text = text.str.replace(r"^(\d{4})M", r"\1-", regex=True)
    for quarter, month in enumerate(["01", "04", "07", "10"], start=1):
        text = text.str.replace(f"[- ]?Q{quarter}$", f"-{month}", regex=True)
    offset = timedelta()
    if match := _OFFSET.search("".join(text.dropna().iloc[-1:])):
        offset = int(f"{match[1]}1") * timedelta(hours=int(match[2]), minutes=int(match[3]))

    def parsed(layouts: list[tuple[str, bool]]) -> list[pd.Series]:
        readings = (
            pd.to_datetime(text, format=layout, dayfirst=day_first, errors="coerce", utc=True)
            for layout, day_first in layouts
        )
        fitting = [dates for dates in readings if dates.count() >= _MOST * text.count()]
        return [dates.dt.tz_localize(None) + offset for dates in fitting]

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # that a guess goes against `dayfirst`
        layouts = [(layout, False) for layout in _layouts(next(iter(text.dropna()), ""))]
        # Cell by cell is a hundred times slower, but copes with any mixture.
        return parsed(layouts) or parsed([("mixed", False), ("mixed", True)])


def numbers_as_dates(numbers: pd.Series) -> pd.Series:
    """Months written as 202401, and Excel's count of days. Years and all else stay numbers."""
    present = numbers.dropna()
    if present.between(190_001, 209_912).all() and (present % 100).between(1, 12).all():
        return pd.to_datetime(
            pd.DataFrame({"year": numbers // 100, "month": numbers % 100, "day": 1})
        )
    if present.between(*_EXCEL_DAYS).all():
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30").dt.round("s")
    return numbers


def _layouts(cell: str) -> list[str]:
    if re.match(_YEAR, cell):
        return ["ISO8601"]
    if re.fullmatch(rf"{_MONTH}-\d\d", cell, re.IGNORECASE):  # as Excel writes a month
        return ["%b-%y"]
    # pandas guesses no layout that has a year of two digits.
    year_last = re.sub(r"^(\d\d?[-/.]\w+[-/.])(\d\d)\b", r"\g<1>20\2", cell)
    guesses = [guess_datetime_format(year_last, dayfirst=first) for first in (False, True)]
    if year_last != cell:
        guesses.append(guess_datetime_format(f"20{cell}"))
        guesses = [guess and guess.replace("%Y", "%y") for guess in guesses]
    return list(dict.fromkeys(filter(None, guesses)))
