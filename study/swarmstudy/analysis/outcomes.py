"""What a comparison's numbers allow us to say. Each function takes its row."""

import math
from typing import Any

from swarmstudy.analysis.inference import ALPHA
from swarmstudy.execution.metrics import METRICS

Row = dict[str, Any]

_MARGIN = 0.01


def margin(metric: str, baseline_score: float) -> float:
    """The least difference that matters: a point of a share or of R², or 1 % of an error."""
    return _MARGIN if METRICS[metric].sign > 0 else _MARGIN * baseline_score


def of_accuracy(row: Row) -> str:
    if math.isnan(row["p_holm"]):
        return "untested"
    if row["p_holm"] < ALPHA:
        outcome = "better" if _gain(row) > 0 else "worse"
    elif -row["margin"] <= row["ci_low"] and row["ci_high"] <= row["margin"]:
        outcome = "equal"
    else:
        return "inconclusive"
    # The runs that failed may have been the worst, so what is left of them flatters a method.
    flattered = row["failed"] and outcome != "worse"
    slighted = row["baseline_failed"] and outcome != "better"
    return "withheld" if flattered or slighted else outcome


def of_search(row: Row) -> str:
    """The row compares a search with its control."""
    if row["verdict"] in ("better", "worse"):
        return "helps" if row["verdict"] == "better" else "harms"
    most = _gain_interval(row)[1]
    return "no benefit" if most <= row["margin"] and not row["baseline_failed"] else "inconclusive"


def of_stability(row: Row, our_spread: float, their_spread: float) -> str:
    """Being steady is no merit in a method that has failures, or is less accurate.

    That is one whose interval shows it, or which trails by more than seeds move the other.
    """
    if math.isnan(row["stability_p_holm"]):
        return "untested"
    if not row["stability_p_holm"] < ALPHA:
        return "inconclusive"
    low, high = _gain_interval(row)
    if row["seed_std_ratio"] < 1:
        unfit = row["failed"] or high < 0 or _gain(row) < -their_spread
        return "withheld" if unfit else "better"
    unfit = row["baseline_failed"] or low > 0 or _gain(row) > our_spread
    return "withheld" if unfit else "worse"


def _gain(row: Row) -> float:
    return float(METRICS[row["metric"]].sign * row["difference"])


def _gain_interval(row: Row) -> tuple[float, float]:
    low, high = row["ci_low"], row["ci_high"]
    return (low, high) if METRICS[row["metric"]].sign > 0 else (-high, -low)
