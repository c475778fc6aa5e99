"""Column and variable names that usually mean something."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from swarmstudy import limits

_LABEL = (
    "class|classes|label|labels|class ?label|class ?name|species|diagnosis"
    "|类别|标签|分类|类标|类别标签|类别号|分类标签|故障类型|故障类别|類別|標籤"
)
_TARGET = f"{_LABEL}|target|targets|outcome|目标|目标值|目标变量|因变量"
# These may name a feature too, so they count only where no column has one of the above.
_LIKELY_LABEL = (
    "(?:fault|failure|defect) ?(?:type|class|mode|code|category)|.* label"
    "|.*标签|故障(?:状态|模式|种类)"
)
_LIKELY_TARGET = (
    f"{_LIKELY_LABEL}|outputs?(?: variables?)?|response|actual(?: value)?|true value|y true"
    "|ground truth|(?:期望|实际|目标)?[输輸]出(?:值|量|变量|参数|数据|结果)?"
    "|(?:实际|真实|实测|观测|期望)值"
)
_PREDICTION = (
    "(?:y ?)?(?:pred|hat)|predict(?:ed|ions?)(?: value)?|forecast|fitted(?: value)?"
    "|.{0,8}(?:预测|拟合|预报|计算|仿真|模拟)(?:值|结果|输出|类别|标签)?|.{0,4}(?:网络|模型)输出值?"
)
_FROM_PREDICTION = (
    "(?:(?:abs|absolute|relative) )?(?:error|residual)s?|(?:probability|prediction) .*|warning"
    "|.{0,4}(?:误差|残差)率?"
)
_UNIT = r"(?: ?[(（\[/].*)?"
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
    name: spellings.split()[0]
    for spellings in ("year 年 年份", "quarter 季度", "month 月 月份", "day 日", "hour 时 小时")
    for name in spellings.split()
}
_NOTES = "notes?|remarks?|comments?|备注|说明|注释|注"
TOTAL = r"(?:(?:grand |sub)?totals?|合计|总计|小计)[ .:：]*"
STATISTIC = (
    rf"{TOTAL}|(?:sum|mean|average|avg|median|max(?:imum)?|min(?:imum)?|range|count|variance|var"
    r"|sd|std|st\.? ?dev|std\.? ?dev|standard deviation|(?:upper|lower) (?:limit|bound)"
    "|总和|求和|平均[值数]?|均值|中位数|众数|[最极][大小]值?|[上下]限|极差|方差|标准偏?差|变异系数"
    "|偏度|峰度)[ .:：]*"
)
# Of sheets, variables and files.
_TEST_PART = "test(?:ing)?|测试|測試|检验"
_SIDE = f"{_TEST_PART}|train(?:ing)?|训练|訓練|集|样本|数据"
_INPUTS_PART = "(?:.* )?[xp]|data|fea|.*(?:input|feature)s?(?: data)?|.*(?:输入|特征|自变量).?"
_TARGETS_PART = (
    "(?:.* )?[yt]|gnd|species|.*(?:target|label|output|class|classe)s?(?: data)?"
    "|.*(?:输出|标签|类别|目标|因变量).?"
)

Sign = Callable[[str], bool]


def _matches(pattern: str, name: str) -> bool:
    return _compiled(pattern).fullmatch(_spaced(name)) is not None


# A table may have thousands of names, and each is asked many questions.
_compiled = cache(re.compile)


@lru_cache(2 * limits.COLUMNS)
def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=I[Dd]$)|[_\-.]", " ", name).strip(" :：").casefold()


def is_label(name: str) -> bool:
    return _matches(f"{_LABEL}|{_LIKELY_LABEL}", name)


def is_target(name: str) -> bool:
    return _matches(_TARGET, name)


def is_likely_target(name: str) -> bool:
    """A unit may follow."""
    return _matches(f"(?:{_TARGET}|{_LIKELY_TARGET}){_UNIT}", name)


def is_numbered_target(name: str) -> bool:
    """Such as y1 or 输出2."""
    return _matches(rf"(?:y|{_TARGET}|{_LIKELY_TARGET}) ?\d+{_UNIT}", name)


def is_prediction(name: str) -> bool:
    return _matches(rf"(?:{_PREDICTION}) ?\d*{_UNIT}", name)


def follows_from_prediction(name: str) -> bool:
    return _matches(rf"(?:{_FROM_PREDICTION}) ?\d*{_UNIT}", name)


def is_identifier(name: str) -> bool:
    return _matches(_IDENTIFIER, name)


def is_calendar(name: str) -> bool:
    return _matches(_CALENDAR, name)


def is_clock(name: str) -> bool:
    """It may count the time from row to row, or be a duration. A unit may follow."""
    return _matches(f"(?:{_CLOCK}) ?(?:[(（/].*)?", name)


def date_part(name: str) -> str | None:
    """Such as "year" or "hour"."""
    return _DATE_PARTS.get(name.strip().casefold())


def tells_time(name: str) -> bool:
    return is_calendar(name) or is_clock(name) or date_part(name) is not None


def is_notes(name: str) -> bool:
    return _matches(_NOTES, name)


def is_test_part(name: str) -> bool:
    return re.search(f"(?<!la)(?:{_TEST_PART})", name.casefold()) is not None


def is_inputs_part(name: str) -> bool:
    return _matches(_INPUTS_PART, _without_side(name))


def is_targets_part(name: str) -> bool:
    return _matches(_TARGETS_PART, _without_side(name))


def _without_side(name: str) -> str:
    return re.sub(_SIDE, "", name.casefold())
