"""How numbers are written."""

import math

from swarmstudy.report.words import Words

_PERCENT = ("accuracy", "f1", "precision", "recall", "mape")
ABSENT = "–"


def factor(metric: str) -> int:
    return 100 if metric in _PERCENT else 1


def metric_title(metric: str, words: Words) -> str:
    return words("test_metric", metric=words(metric)) + " (%)" * (metric in _PERCENT)


def score(value: float, metric: str, signed: bool = False) -> str:
    if math.isnan(value):
        return ABSENT
    style = "+z" * signed + (".2f" if metric in _PERCENT else ".4g")
    return format(value * factor(metric), style)


def with_unit(value: float, metric: str) -> str:
    return score(value, metric) + "%" * (metric in _PERCENT)


def difference(value: float, metric: str, words: Words) -> str:
    text = score(value, metric, signed=True)
    return words("points", value=text) if metric in _PERCENT else text


def interval(low: float, high: float, metric: str) -> str:
    return ABSENT if math.isnan(low) else f"[{score(low, metric)}, {score(high, metric)}]"


def amount(value: float) -> str:
    """Two significant digits or more, without an exponent."""
    if not math.isfinite(value):
        return ABSENT if math.isnan(value) else "∞"
    return f"{value:.{max(0, 1 - math.floor(math.log10(value))) if value else 0}f}"


def p_value(value: float) -> str:
    return ABSENT if math.isnan(value) else "< 0.001" if value < 0.001 else f"{value:.3f}"


def p_statement(value: float) -> str:
    return f"p {'' if value < 0.001 else '= '}{p_value(value)}"
