"""What a sweep's fits say of the scores that it did not try, and so of each setting."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor

from swarmbp.base import Floats
from swarmstudy.analysis.influence import Influence, measure
from swarmstudy.data.inner_folds import FOLDS
from swarmstudy.data.splits import Design
from swarmstudy.methods.sweep import Choice, Range, Sweep

_MOST_SWEEPS, _TREES, _CONTEXTS, _VALUES = 20, 40, 200, 9
# Failures, and the wildest scores, count as this quantile of the errors.
_WORST = 0.95
_POLISHES = 3


def sweep_influences(
    fits: pd.DataFrame, sweep: Sweep, sign: int, design: Design
) -> Iterator[Influence]:
    """`fits` are one configuration's entries. Each sweep gets a forest of its own.

    The forests are asked about uniform draws, so where the sampler looked most has no more weight.
    """
    by_split = list(fits.groupby("split"))[:_MOST_SWEEPS]
    forests = [f for _, rows in by_split if (f := _forest(rows, sweep, sign)) is not None]
    if not forests:
        return
    draws = np.random.default_rng(0).random((_CONTEXTS, len(sweep.space)))
    contexts = np.array([_shares(sweep.point(draw), sweep) for draw in draws])
    for at, (key, values) in enumerate(sweep.space.items()):
        shown = _spread(values)
        points = np.repeat(contexts[:, None], len(shown), axis=1)
        points[..., at] = [values.share(value) for value in shown]
        scores = [forest.predict(points.reshape(-1, len(sweep.space))) for forest in forests]
        grid = np.reshape(scores, (len(forests), _CONTEXTS, len(shown)))
        scale = values if isinstance(values, Range) else None
        yield Influence(key, shown, scale, *measure(grid, 1 / (FOLDS - 1), design))


def _forest(fits: pd.DataFrame, sweep: Sweep, sign: int) -> Any:
    """None if too little has been scored."""
    fits = fits[fits["fold"] < FOLDS]
    errors = (-sign * fits["score"]).fillna(np.inf)
    if len(finite := errors[np.isfinite(errors)]) < 2:
        return None
    errors = errors.clip(upper=finite.quantile(_WORST, "lower"))
    by_fold = fits.assign(error=errors).pivot(index="candidate", columns="fold", values="error")
    points = fits.groupby("candidate")["point"].first()
    shares = [_shares(json.loads(point), sweep) for point in points]
    return ExtraTreesRegressor(_TREES, random_state=0).fit(shares, -sign * _levelled(by_fold))


def _levelled(by_fold: pd.DataFrame) -> pd.Series:
    """Each candidate's mean, less its folds' difficulty, which those with several folds reveal."""
    several, difficulty = by_fold[by_fold.count(axis=1) > 1], 0
    for _ in range(_POLISHES):
        means = (several - difficulty).mean(axis=1)
        difficulty = several.sub(means, axis=0).median().fillna(0)
    return (by_fold - difficulty).mean(axis=1)


def _shares(point: dict[str, Any], sweep: Sweep) -> Floats:
    """A setting that had no effect stands in the middle."""
    space = sweep.space.items()
    return np.array([values.share(point[key]) if key in point else 0.5 for key, values in space])


def _spread(values: Range | Choice) -> list[Any]:
    if isinstance(values, Choice):
        return list(values.values)
    return list(dict.fromkeys(values.at(share) for share in np.linspace(0, 1, _VALUES).tolist()))
