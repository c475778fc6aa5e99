"""Paired comparisons between configurations."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from swarmbp.base import Floats
from swarmstudy.analysis.inference import Estimate, corrected_t, holm, spread_ratio
from swarmstudy.analysis.summary import ScoreGrids, split_means
from swarmstudy.execution.metrics import METRICS
from swarmstudy.store.manifest import NAMES

# Two rows of the summarised configurations: one, and its baseline.
Pair = tuple[Any, Any]

_COLUMNS = (
    dict.fromkeys([*NAMES, "baseline", "baseline_variant", "metric"], "str")
    | dict.fromkeys(["pairs", "splits"], "int64")
    | dict.fromkeys(["difference", "ci_low", "ci_high", "p_value", "p_holm"], "float64")
    | dict.fromkeys(["win_probability", "seed_std_ratio", "ratio_low", "ratio_high"], "float64")
    | {"time_ratio": "float64"}
)


def baseline_pairs(configurations: pd.DataFrame, baseline: str) -> Iterator[Pair]:
    """Each configuration with the baseline at the same grid point, or else at its first."""
    for _, rows in configurations.groupby("dataset", sort=False):
        bases = {row.variant: row for row in rows[rows["method"] == baseline].itertuples()}
        first = next(iter(bases.values()))
        for row in rows.itertuples():
            if row.method != baseline:
                yield row, bases.get(row.variant, first)
            elif row.variant != first.variant:
                yield row, first


def compare(pairs: Iterable[Pair], scores: ScoreGrids) -> pd.DataFrame:
    rows = []
    for ours, theirs in pairs:
        row = {name: getattr(ours, name) for name in (*NAMES, "metric")}
        row |= {"baseline": theirs.method, "baseline_variant": theirs.variant}
        row |= _paired(scores[ours.id], scores[theirs.id], ours)
        rows.append(row | {"time_ratio": ours.seconds / theirs.seconds})
    comparisons = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    by_dataset = comparisons.groupby("dataset")["p_value"]
    return comparisons.assign(p_holm=by_dataset.transform(lambda p: holm(p.to_numpy())))


def _paired(ours: Floats, theirs: Floats, row: Any) -> dict[str, float]:
    differences = ours - theirs
    unmatched = np.isnan(differences)
    if unmatched.all():
        return {"pairs": 0, "splits": 0}
    means, gains = split_means(differences), METRICS[row.metric].sign * differences[~unmatched]
    test = corrected_t(means, row.overlap) if row.resampled else Estimate(means.mean())
    ratio = spread_ratio(np.where(unmatched, np.nan, ours), np.where(unmatched, np.nan, theirs))
    return {
        "pairs": len(gains),
        "splits": len(means),
        "difference": test.mean,
        "ci_low": test.low,
        "ci_high": test.high,
        "p_value": test.p_value,
        "win_probability": (np.sign(gains).mean() + 1) / 2,
        "seed_std_ratio": ratio.mean,
        "ratio_low": ratio.low,
        "ratio_high": ratio.high,
    }
