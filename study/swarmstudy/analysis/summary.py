"""Each configuration's scores, and their summary."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from swarmbp.base import Floats
from swarmstudy.analysis.inference import corrected_t
from swarmstudy.analysis.stability import seed_variances
from swarmstudy.execution.metrics import METRICS, metrics_for
from swarmstudy.execution.result import Status
from swarmstudy.store.manifest import KEYS, NAMES, split_counts

# By configuration id: test scores (splits, seeds), NaN where a trial failed or is missing.
ScoreGrids = dict[str, Floats]


@dataclass(frozen=True)
class Scoring:
    """How a dataset's scores depart from the trials' own. MAPE has `skipped` a share of values."""

    pooled: bool = False
    standardised: bool = False
    skipped: float = 0.0


def score_grids(trials: pd.DataFrame, configurations: pd.DataFrame, seeds: int) -> ScoreGrids:
    ids = configurations["id"].cat.categories
    splits = split_counts(configurations)
    grids = np.full((len(ids), splits.max(), seeds), np.nan)
    for metric, judged in configurations.groupby("metric"):
        rows = trials[[*NAMES, "split", "seed", f"test_{metric}"]].merge(judged[KEYS])
        grids[rows["id"].cat.codes, rows["split"], rows["seed"]] = rows[f"test_{metric}"]
    return {id_: grid[:count] for id_, grid, count in zip(ids, grids, splits, strict=True)}


def summarise(
    trials: pd.DataFrame, configurations: pd.DataFrame, scores: ScoreGrids
) -> pd.DataFrame:
    """`configurations`, with the columns of summary.parquet added."""
    ok = trials["status"] == Status.OK
    overlap = trials["test_rows"] / (trials["train_rows"] + trials["validation_rows"])
    costs = trials[["seconds", "search_seconds", "evaluations", "test_rows"]].assign(
        overlap=overlap
    )
    grouped = pd.concat([trials[NAMES], costs.astype(float).where(ok)], axis=1)
    grouped = grouped.assign(trials=ok, failed=~ok).groupby(NAMES, sort=False)
    counts = configurations[NAMES].join(grouped[["trials", "failed"]].sum(), NAMES)
    counts = counts[["trials", "failed"]].fillna(0).astype(int)
    planned = [scores[id_].size for id_ in configurations["id"]]
    counts["missing"] = planned - counts["trials"] - counts["failed"]
    rows = configurations.join(grouped[list(costs)].mean(), NAMES)
    spreads = pd.DataFrame(
        [_spreads(scores[row.id], row) for row in rows.itertuples()],
        columns=["mean", "std", "seed_std", "split_std", "ci_low", "ci_high"],
        dtype=float,
    )
    shares = configurations["metric"].isin(metrics_for("classification"))
    spreads.loc[shares, ["ci_low", "ci_high"]] = spreads[["ci_low", "ci_high"]].clip(0, 1)
    errors = [METRICS[metric].sign < 0 for metric in configurations["metric"]]
    spreads.loc[errors, "ci_low"] = spreads["ci_low"].clip(lower=0)
    return pd.concat([configurations, counts, spreads, rows[list(costs)]], axis=1)


def split_means(scores: Floats) -> Floats:
    return np.asarray(np.nanmean(scores[~np.isnan(scores).all(1)], axis=1))


def _spreads(scores: Floats, row: Any) -> dict[str, float]:
    values = scores[~np.isnan(scores)]
    if len(values) < 2:
        return {"mean": values[0]} if len(values) else {}
    means, variances = split_means(scores), seed_variances(scores)
    spreads = {"mean": values.mean(), "std": values.std(ddof=1)}
    if row.resampled:
        interval = corrected_t(means, row.overlap, row.design)
        spreads |= {"ci_low": interval.low, "ci_high": interval.high}
    if len(variances):
        spreads["seed_std"] = np.sqrt(variances.mean())
    if len(variances) and len(means) > 1:
        # The split means still carry some seed variance, which is taken out.
        from_seeds = variances.mean() * len(means) / len(values)
        spreads["split_std"] = np.sqrt(max(0, means.var(ddof=1) - from_seeds))
    return spreads
