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


def is_notes(name: str) -> bool:
    return _matches(_NOTES, name)


def is_total(cell: str) -> bool:
    return _matches(_TOTAL, cell)
