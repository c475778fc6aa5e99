"""The summary of each cell, and its paired comparison with the baseline.

`cells` has a row for each dataset, method and variant, with its `metric`, and `resampled`:
whether its splits vary the test rows. `trials` is trials.parquet.
"""

from typing import Any

import numpy as np
import pandas as pd

from swarmbp.base import Floats
from swarmstudy.analysis.inference import Estimate, corrected_t, holm, seed_variances, spread_ratio
from swarmstudy.metrics import LOWER_IS_BETTER, METRICS

CELL = ["dataset", "method", "variant"]
_COMPARISON = (
    dict.fromkeys([*CELL, "baseline", "baseline_variant", "metric"], "str")
    | dict.fromkeys(["pairs", "splits"], "int64")
    | dict.fromkeys(["difference", "ci_low", "ci_high", "p_value", "p_holm"], "float64")
    | dict.fromkeys(["win_probability", "seed_std_ratio", "ratio_low", "ratio_high"], "float64")
    | {"time_ratio": "float64"}
)


def score_cube(trials: pd.DataFrame, cells: pd.DataFrame, splits: int, seeds: int) -> Floats:
    """Test scores (cells, splits, seeds), NaN where a trial failed or is missing."""
    cube = np.full((len(cells), splits, seeds), np.nan)
    owners = _owners(trials, cells)
    for metric in cells["metric"].unique():
        rows = (cells["metric"] == metric).to_numpy()[owners]
        places = owners[rows], trials["split"].to_numpy()[rows], trials["seed"].to_numpy()[rows]
        cube[places] = trials[f"test_{metric}"].to_numpy()[rows]
    return cube


def summarise(trials: pd.DataFrame, cells: pd.DataFrame, cube: Floats) -> pd.DataFrame:
    owners, ok = _owners(trials, cells), (trials["status"] == "ok").to_numpy()
    costs = trials[["seconds", "search_seconds", "evaluations"]].assign(
        overlap=trials["test_rows"] / (trials["train_rows"] + trials["validation_rows"])
    )
    costs = costs[ok].groupby(owners[ok]).mean().reindex(range(len(cells))).astype(float)
    summary = cells[[*CELL, "metric"]].assign(
        trials=np.bincount(owners[ok], minlength=len(cells)),
        failed=np.bincount(owners[~ok], minlength=len(cells)),
    )
    summary["missing"] = cube[0].size - summary["trials"] - summary["failed"]
    spreads = pd.DataFrame(
        map(_spreads, cube, costs["overlap"], cells["resampled"]),
        columns=["mean", "std", "seed_std", "split_std", "ci_low", "ci_high"],
        dtype=float,
    )
    shares = cells["metric"].isin(METRICS["classification"])
    spreads.loc[shares, ["ci_low", "ci_high"]] = spreads[["ci_low", "ci_high"]].clip(0, 1)
    return pd.concat([summary, spreads, costs], axis=1)


def baseline_pairs(cells: pd.DataFrame, baseline: str) -> list[tuple[int, int]]:
    """Each cell with the baseline's cell at the same grid point, or else with its first."""
    pairs, methods, variants = [], cells["method"].tolist(), cells["variant"].tolist()
    for positions in cells.groupby("dataset", sort=False).indices.values():
        bases = {variants[at]: at for at in positions if methods[at] == baseline}
        first = min(bases.values())
        for at in positions[positions != first]:
            pairs.append((at, first if methods[at] == baseline else bases.get(variants[at], first)))
    return pairs


def compare(
    summary: pd.DataFrame, cells: pd.DataFrame, cube: Floats, pairs: list[tuple[int, int]]
) -> pd.DataFrame:
    """One row for each pair of positions in `cells`: a cell, and its baseline."""
    rows, records, resampled = [], summary.to_dict("records"), cells["resampled"].tolist()
    for at, base in pairs:
        ours, theirs = records[at], records[base]
        row = {name: ours[name] for name in (*CELL, "metric")}
        row |= {"baseline": theirs["method"], "baseline_variant": theirs["variant"]}
        row |= _paired(cube[at], cube[base], ours, resampled[at])
        rows.append(row | {"time_ratio": ours["seconds"] / theirs["seconds"]})
    comparisons = pd.DataFrame(rows, columns=list(_COMPARISON)).astype(_COMPARISON)
    for positions in comparisons.groupby("dataset").indices.values():
        comparisons.loc[positions, "p_holm"] = holm(comparisons["p_value"].to_numpy()[positions])
    return comparisons


def sign(metric: str) -> int:
    """Scores times this are better when higher."""
    return -1 if metric in LOWER_IS_BETTER else 1


def _owners(trials: pd.DataFrame, cells: pd.DataFrame) -> np.ndarray:
    known = pd.MultiIndex.from_frame(cells[CELL])
    return np.asarray(known.get_indexer(pd.MultiIndex.from_frame(trials[CELL])))


def _split_means(scores: Floats) -> Floats:
    return np.asarray(np.nanmean(scores[~np.isnan(scores).all(1)], axis=1))


def _spreads(scores: Floats, overlap: float, resampled: bool) -> dict[str, float]:
    values = scores[~np.isnan(scores)]
    if len(values) < 2:
        return {"mean": values[0]} if len(values) else {}
    means, variances = _split_means(scores), seed_variances(scores)
    interval = corrected_t(means, overlap) if resampled else Estimate(np.nan)
    spreads = {
        "mean": values.mean(),
        "std": values.std(ddof=1),
        "ci_low": interval.low,
        "ci_high": interval.high,
    }
    if len(variances):
        spreads["seed_std"] = np.sqrt(variances.mean())
    if len(variances) and len(means) > 1:
        # The split means still carry some seed variance, which is taken out.
        from_seeds = variances.mean() * len(means) / len(values)
        spreads["split_std"] = np.sqrt(max(0, means.var(ddof=1) - from_seeds))
    return spreads


def _paired(
    ours: Floats, theirs: Floats, cell: dict[str, Any], resampled: bool
) -> dict[str, float]:
    differences = ours - theirs
    unmatched = np.isnan(differences)
    if unmatched.all():
        return {"pairs": 0, "splits": 0}
    means, gains = _split_means(differences), sign(cell["metric"]) * differences[~unmatched]
    test = corrected_t(means, cell["overlap"]) if resampled else Estimate(means.mean())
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
