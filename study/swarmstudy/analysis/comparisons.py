"""Paired comparisons: each method with the baseline, and each search with its controls."""

from typing import Any

import numpy as np
import pandas as pd

from swarmbp.base import Floats
from swarmstudy.analysis import outcomes
from swarmstudy.analysis.controls import control_pairs
from swarmstudy.analysis.inference import Estimate, corrected_t, holm
from swarmstudy.analysis.stability import spread_ratio, stability_test
from swarmstudy.analysis.summary import ScoreGrids, split_means
from swarmstudy.execution.metrics import METRICS
from swarmstudy.store.manifest import NAMES

_COLUMNS = (
    dict.fromkeys([*NAMES, "baseline", "baseline_variant", "metric"], "str")
    | dict.fromkeys(["pairs", "splits"], "int64")
    | dict.fromkeys(["difference", "ci_low", "ci_high", "p_value", "p_holm"], "float64")
    | {"margin": "float64", "verdict": "str"}
    | dict.fromkeys(["win_probability", "seed_std_ratio", "ratio_low", "ratio_high"], "float64")
    | dict.fromkeys(["stability_p", "stability_p_holm"], "float64")
    | {"stability": "str", "time_ratio": "float64"}
)


def compare(
    configurations: pd.DataFrame, selection: pd.DataFrame, scores: ScoreGrids, baseline: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """comparisons.parquet and controls.parquet. A method with a grid stands at its best point."""
    bias = (selection["naive"] - selection["corrected"]).abs()
    marked = configurations.assign(bias=bias.reindex(configurations.index).fillna(0))
    marked["best"] = marked.index.isin(selection.index)
    comparisons, controls, random = [], [], []
    for _, table in marked.groupby("dataset", sort=False):
        points = list(table.itertuples())
        best: dict[str, Any] = {}
        for point in points:  # without finished trials, a method stands at its first
            if point.best or point.method not in best:
                best[point.method] = point
        pairs = [(point, best[baseline]) for method, point in best.items() if method != baseline]
        with_controls = list(control_pairs(best.values(), points))
        rows = _family(pairs + [(ours, control) for ours, control, _ in with_controls], scores)
        comparisons += rows[: len(pairs)]
        controls += rows[len(pairs) :]
        random += [is_random for _, _, is_random in with_controls]
    searches = pd.array([outcomes.of_search(row) for row in controls], "str")
    return _table(comparisons), _table(controls).assign(
        random=np.array(random, bool), search=searches
    )


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def _family(pairs: list[tuple[Any, Any]], scores: ScoreGrids) -> list[dict[str, Any]]:
    """Holm's correction counts a pair once, however often and whichever way round it is listed."""
    rows = [_paired(ours, theirs, scores) for ours, theirs in pairs]
    keys = [frozenset([ours.Index, theirs.Index]) for ours, theirs in pairs]
    for plain, adjusted in ("p_value", "p_holm"), ("stability_p", "stability_p_holm"):
        p_values = {key: row[plain] for key, row in zip(keys, rows, strict=True)}
        by_key = dict(zip(p_values, holm(np.array(list(p_values.values()))), strict=True))
        for key, row in zip(keys, rows, strict=True):
            row[adjusted] = by_key[key]
    for row, (ours, theirs) in zip(rows, pairs, strict=True):
        row["verdict"] = outcomes.of_accuracy(row)
        row["stability"] = outcomes.of_stability(row, ours.seed_std, theirs.seed_std)
    return rows


def _paired(ours: Any, theirs: Any, scores: ScoreGrids) -> dict[str, Any]:
    """Both are rows of the summarised configurations."""
    row: dict[str, Any] = dict.fromkeys(_COLUMNS, np.nan)
    row |= {name: getattr(ours, name) for name in (*NAMES, "metric")}
    row |= {"baseline": theirs.method, "baseline_variant": theirs.variant}
    row |= {"failed": ours.failed, "baseline_failed": theirs.failed}
    differences = scores[ours.id] - scores[theirs.id]
    matched = ~np.isnan(differences)
    if not matched.any():
        return row | {"pairs": 0, "splits": 0}
    means, sign = split_means(differences), METRICS[ours.metric].sign
    # The mean of both, so that a pair has one p-value whichever way round it is taken.
    overlap = (ours.overlap + theirs.overlap) / 2
    test = _gain(sign * means, ours, theirs, overlap)
    low, high = (test.low, test.high) if sign > 0 else (-test.high, -test.low)
    if METRICS[ours.metric].task == "classification":
        low, high = np.clip([low, high], -1, 1)
    both = np.where(matched, scores[ours.id], np.nan), np.where(matched, scores[theirs.id], np.nan)
    ratio, stability = spread_ratio(*both), stability_test(*both, overlap, ours.design)
    return row | {
        "pairs": matched.sum(),
        "splits": len(means),
        "difference": sign * test.mean,
        "ci_low": low,
        "ci_high": high,
        "p_value": test.p_value,
        "margin": outcomes.margin(ours.metric, theirs.mean),
        "win_probability": (np.sign(sign * differences[matched]).mean() + 1) / 2,
        "seed_std_ratio": ratio.mean,
        "ratio_low": ratio.low,
        "ratio_high": ratio.high,
        "stability_p": stability.p_value if ours.resampled else np.nan,
        "time_ratio": ours.seconds / theirs.seconds,
    }


def _gain(gains: Floats, ours: Any, theirs: Any, overlap: float) -> Estimate:
    """From a gain on each split. A lead must outlast the bias of picking the leader from a grid.

    The other's bias is never credited to it, or a copy of the best point would beat that point.
    """
    mean = float(gains.mean())
    corrected = mean - max(0, ours.bias - theirs.bias)
    if not ours.resampled:
        return Estimate(corrected)
    least_variance = 0.0
    if METRICS[ours.metric].task == "classification":
        # Two methods disagree on at least this share of the rows, by Laplace's rule.
        share = (min(1, abs(mean)) * ours.test_rows + 1) / (ours.test_rows + 2)
        least_variance = share * (1 - share) / ours.test_rows
    lowest, highest = (
        corrected_t(gains + shift, overlap, ours.design, least_variance)
        for shift in (-ours.bias, theirs.bias)
    )
    p_value = max(lowest.p_value, highest.p_value)
    if lowest.mean <= 0 <= highest.mean and len(gains) > 1:
        p_value = 1.0
    return Estimate(corrected, lowest.low, highest.high, p_value=p_value)
