"""The arithmetic behind the figures, on plain tables."""

import numpy as np
import pandas as pd

from swarmbp.base import Floats


def typical_trial(scores: Floats) -> tuple[int, int]:
    """The split and seed of the median score in (splits, seeds); of two middles, the worse.

    Higher must be better.
    """
    order = scores.ravel().argsort(kind="stable")
    middle = (np.count_nonzero(~np.isnan(scores)) - 1) // 2
    split, seed = divmod(int(order[middle]), scores.shape[1])
    return split, seed


def band(curves: pd.DataFrame, column: str) -> pd.DataFrame:
    """`low`, `median` and `high` (10th to 90th percentile) over trials, indexed by step.

    A run that stopped early keeps its last value, or the later steps would show only the slow.
    """
    present = curves.dropna(subset=column)
    runs = present.pivot(index="step", columns=["split", "seed"], values=column)
    if runs.empty:
        return pd.DataFrame(columns=["low", "median", "high"])
    with np.errstate(invalid="ignore"):
        quantiles = np.quantile(runs.ffill().to_numpy(), [0.1, 0.5, 0.9], axis=1)
    return pd.DataFrame(quantiles.T, runs.index, ["low", "median", "high"])


def confusion(predictions: pd.DataFrame, classes: int) -> tuple[np.ndarray, Floats]:
    """Counts (true, predicted) over all trials, and each as a share of its true class."""
    cells = predictions["truth"].to_numpy(int) * classes + predictions["prediction"].to_numpy(int)
    counts = np.bincount(cells, minlength=classes**2).reshape(classes, classes)
    with np.errstate(invalid="ignore"):
        return counts, counts / counts.sum(1, keepdims=True)


def pair_means(points: pd.DataFrame, down: str, across: str) -> pd.DataFrame:
    """Mean `score` over two axes of a grid."""
    table = points.pivot_table("score", down, across, sort=False)
    return table.reindex(index=points[down].unique(), columns=points[across].unique())
