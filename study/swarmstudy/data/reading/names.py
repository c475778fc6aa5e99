"""Column and variable names that usually mean something."""

import re

_LABEL = (
    "class|classes|label|labels|class ?label|class ?name|species|diagnosis"
    "|类别|标签|分类|类标|类别标签|类别号|分类标签|故障类型|故障类别|類別|標籤"
)
_TARGET = f"{_LABEL}|target|targets|outcome|目标|目标值|目标变量|因变量"
_IDENTIFIER = (
    r"id|no|nr|idx|index|row|row ?(?:id|no|num|number)|serial|sample|s/n|#|unnamed: ?\d+"
    r"|.* (?:id|no|number)|.*(?:序号|编号|行号|学号|样本号|序號|編號)"
)
_CALENDAR = (
    "(?:.* )?(?:date|datetime|time ?stamp)|date ?time|date .*|year|year ?month"
    "|.*(?:日期|时间戳|時間戳)|年份?|年度|年月日?"
)
_CLOCK = "time|day|month|hour|时间|時間|时刻|天数|期数"
_DATE_PARTS = {
    name: unit
    for unit, spellings in enumerate(["year 年 年份", "month 月 月份", "day 日", "hour 时 小时"])
    for name in spellings.split()
}
_NOTES = "notes?|remarks?|comments?|备注|说明|注释|注"
_TOTAL = "(?:grand |sub)?totals?|sum|mean|average|合计|总计|小计|平均值?|均值"


def _matches(pattern: str, name: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=I[Dd]$)|[_\-.]", " ", name)
    return re.fullmatch(pattern, spaced.strip(" :：").casefold()) is not None


def is_label(name: str) -> bool:
    return _matches(_LABEL, name)


def is_target(name: str) -> bool:
    return _matches(_TARGET, name)


def is_identifier(name: str) -> bool:
    return _matches(_IDENTIFIER, name)


def is_calendar(name: str) -> bool:
    return _matches(_CALENDAR, name)


def is_clock(name: str) -> bool:
    """It may count the time from row to row, or be a duration. A unit may follow."""
    return _matches(f"(?:{_CLOCK}) ?(?:[(（/].*)?", name)


def date_part(name: str) -> int | None:
    """0 for a column of years, 1 for months, 2 for days and 3 for hours."""
    return _DATE_PARTS.get(name.strip().casefold())


def is_notes(name: str) -> bool:
    return _matches(_NOTES, name)


def is_total(cell: str) -> bool:
    return _matches(_TOTAL, cell)
