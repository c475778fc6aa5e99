"""Each method's best grid point on each dataset."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from swarmstudy.analysis.summary import ScoreGrids
from swarmstudy.execution.metrics import METRICS
from swarmstudy.store.manifest import KEYS, NAMES

# (the trials that a choice was made on, the chosen row) -> as `selection_bias` returns it
Bias = Callable[[pd.DataFrame, Any], tuple[float, float, float]]

_COLUMNS = (
    dict.fromkeys([*NAMES, "metric"], "str")
    | {"points": "int64"}
    | dict.fromkeys(["naive", "corrected", "ci_low", "ci_high"], "float64")
)


def select_best(configurations: pd.DataFrame, scores: ScoreGrids, bias: Bias) -> pd.DataFrame:
    """A row keeps the label that it has in the summarised `configurations`."""
    rows = {}
    for _, points in configurations.dropna(subset="mean").groupby(NAMES[:2], sort=False):
        grids = np.array([scores[id_] for id_ in points["id"]])
        # Points are judged on the trials that all of them have, if there are such.
        shared = ~np.isnan(grids).any(0)
        means = grids[:, shared].mean(1) if shared.any() else points["mean"].to_numpy()
        at = int((METRICS[points["metric"].iloc[0]].sign * means).argmax())
        best = points.iloc[at]
        estimates = [best["mean"], best["ci_low"], best["ci_high"]]
        if len(points) > 1:
            trials = points[KEYS]
            if shared.any():
                places = pd.DataFrame(np.argwhere(shared), columns=["split", "seed"])
                trials = trials.merge(places, how="cross")
            estimates = [means[at] + shift for shift in bias(trials, best)]
        rows[best.name] = [*best[[*NAMES, "metric"]], len(points), means[at], *estimates]
    return pd.DataFrame(list(rows.values()), list(rows), list(_COLUMNS)).astype(_COLUMNS)
