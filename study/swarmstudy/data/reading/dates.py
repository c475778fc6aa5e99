"""Dates and times, as people write them."""

import re
import warnings
from datetime import timedelta

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from swarmstudy.data.reading import names
from swarmstudy.data.reading.cells import MISSING_NUMBER, is_number
from swarmstudy.data.reading.table import as_text

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR, _MONTH, _MM = r"(?:19|20)\d\d", f"(?:{'|'.join(MONTHS)})[a-z]*", "0?[1-9]|1[0-2]"
_YEARLESS = r"\d\d?月"
_TIME_OF_DAY = r"\d{1,2}:\d{2}(?::[\d.]+)?(?: ?[AP]M)?"
# Whatever holds a whole date or a time of day is one, however it is dressed.
_ANY_DATE = re.compile(
    rf".{{0,30}}(?<!\d)(?:\d\d?[:：]\d\d|\d{{4}}[-/.年]\d\d?[-/.月]\d\d?|\d\d?月\d\d?日)(?!\d).{{0,24}}"
    rf"|\d\d?[-/.]\d\d?[-/.]\d{{2,4}}|\d{{4}}[- ]?Q[1-4]"
    rf"|{_YEAR}(?:[-/M]\d\d?|年(?:\d\d?月.*|..?季度)?|[01]\d[0-3]\d(?:[ T_-]\d{{2,6}})?)"
    rf"|(?:\d\d?[- ]?)?{_MONTH}[- .]*\d[-,\d ]+|\d\d?-{_MONTH}",
    re.IGNORECASE,
)
# These are dates only under a name that says so. Each with its plain spelling.
_COMPACT = {
    rf"({_YEAR})(0[1-9]|1[0-2])": r"\1-\2",
    rf"({_YEAR})\.({_MM})": r"\1-\2",
    rf"({_YEAR})([01]\d)([0-3]\d)([0-2]\d)": r"\1-\2-\3 \4:00",
    rf"({_YEAR})([01]\d)([0-3]\d)([0-2]\d)(\d\d)(?:00)?": r"\1-\2-\3 \4:\5",
    rf"({_MM})[-/]([0-3]?\d)": r"\1月\2日",
}
_OFFSET = re.compile(r":\d\d(?:\.\d+)? ?([-+])(\d\d):?(\d\d)$")
_EXCEL_DAYS = 10_000, 73_050  # from 1927 to 2099
_FIRST_LOOK = 20
_MOST = 0.9


def looks_dated(column: pd.Series) -> bool:
    first = str(column.array[0]) if len(column) else ""
    if is_number(first) and not _ANY_DATE.fullmatch(first):
        return False
    cells = map(str, column.iloc[:_FIRST_LOOK].tolist())
    written = [cell for cell in cells if cell not in MISSING_NUMBER]
    are_ratios = all(re.fullmatch(r"1[:：]\d+", cell) for cell in written)
    dated = sum(bool(_ANY_DATE.fullmatch(cell)) for cell in written)
    return not are_ratios and dated >= _MOST * len(written)


def date_text(name: str, column: pd.Series) -> pd.Series | None:
    """The column as `read_dates` takes it, or None if it holds no dates."""
    if names.tells_time(name):
        text = as_text(column)
        written = text[text != ""]
        for pattern, plain in _COMPACT.items():
            if len(written) and written.str.fullmatch(pattern).all():
                if written.str.contains(r"\.0").any():  # a spreadsheet drops the zero of 2010.10
                    text = text.str.replace(r"\.1$", ".10", regex=True)
                return text.str.replace(f"^{pattern}$", plain, regex=True)
    if not looks_dated(column):
        return None
    text = as_text(column)
    if not re.fullmatch(rf"\d\d?-{_MONTH}", text.iloc[0], re.IGNORECASE):
        return text
    # Excel writes a day or a year before the month. Days share their month with a neighbour.
    number, month = (text.str.partition("-")[part] for part in (0, 2))
    if (month == month.shift()).mean() < 0.5:
        return month + "-" + number.str.zfill(2)
    numbered = {name: f"{at}月" for at, name in enumerate(MONTHS, start=1)}
    return (month.str[:3].str.lower().map(numbered) + number + "日").fillna("")


def is_yearless(text: pd.Series) -> bool:
    return bool(text.str.match(_YEARLESS).any())


def time_of_day(text: pd.Series) -> pd.Series | None:
    """The time since midnight, if the cells hold nothing else."""
    if text.str.fullmatch(_TIME_OF_DAY, case=False).mean() < _MOST:
        return None
    codes, written = pd.factorize(text)
    next_day = pd.to_timedelta(written.str.startswith("24:") * 1, "D")
    written = written.str.replace("^24:", "0:", regex=True)
    times = pd.to_datetime(written, format="mixed", errors="coerce")
    return pd.Series((times - times.normalize() + next_day)[codes])


def read_dates(text: pd.Series) -> list[pd.Series]:
    """Every reading that fits nearly all cells, since 01/02/03 alone does not say which it is.

    Times are on the clock of the last cell.
    """
    text = text.mask(text.isin(MISSING_NUMBER))
    text = text.str.replace("(?:星期|周).", "", regex=True).str.replace("：", ":")
    text = text.str.replace("上午 ?(.*)", r"\1 AM", regex=True)
    text = text.str.replace("下午 ?(.*)", r"\1 PM", regex=True)
    text = text.str.replace(f"^({_YEARLESS})", r"2000年\1", regex=True)  # a leap year
    for quarter, word in enumerate("一二三四", start=1):
        text = text.str.replace(f"年第?[{word}{quarter}]季度", f"Q{quarter}", regex=True)
    text = text.str.replace("[时点]$", ":00", regex=True)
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


def excel_dates(numbers: pd.Series) -> pd.Series:
    """Excel's count of days as dates. Years and all else stay numbers."""
    if numbers.dropna().between(*_EXCEL_DAYS).all():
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
