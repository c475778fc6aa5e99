"""How numbers are written."""

import math

from swarmstudy.analysis.summary import Scoring
from swarmstudy.execution.metrics import METRICS
from swarmstudy.methods.labels import point_text
from swarmstudy.methods.presets import Settings
from swarmstudy.report.messages import Messages

ABSENT = "–"


def factor(metric: str) -> int:
    return 100 if METRICS[metric].unit == "%" else 1


def metric_name(metric: str, scoring: Scoring, messages: Messages) -> str:
    name = messages(metric)
    return messages("standardised", metric=name) if scoring.standardised else name


def metric_title(metric: str, scoring: Scoring, messages: Messages) -> str:
    title = messages("test_metric", metric=metric_name(metric, scoring, messages))
    unit = METRICS[metric].unit
    return f"{title} ({unit})" if unit else title


def score(value: float, metric: str, signed: bool = False) -> str:
    if math.isnan(value):
        return ABSENT
    digits = ".2f" if METRICS[metric].unit == "%" else ".4g"
    return format(value * factor(metric), f"+z{digits}" if signed else digits)


def with_unit(value: float, metric: str) -> str:
    return score(value, metric) + METRICS[metric].unit


def best_so_far(value: float | None, metric: str, point: Settings) -> str:
    shown = ABSENT if value is None else with_unit(value, metric)
    return f"{metric} {shown} on inner folds, with {point_text(point)}"


def difference(value: float, metric: str, messages: Messages) -> str:
    text = score(value, metric, signed=True)
    return messages("points", value=text) if METRICS[metric].unit == "%" else text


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
