"""How good each candidate is likely to be, from a few noisy fits on unlike folds.

A Gaussian process takes each log loss as the sum of a smooth function of the settings, the
candidate's own departure from that, the fold's difficulty, the fold's taste in settings, and noise.
So one fit on one fold is judged together with its neighbours' fits on the other folds.
"""

import math

import numpy as np

from swarmbp.base import Floats, Integers
from swarmstudy.methods.sweep import Choice, Sweep

# The variances of those parts, beside 1 for the smooth one. Fitting them does no better.
_OWN, _FOLD, _TASTE, _NOISE = 0.02, 0.5, 0.15, 0.02
# The reach of the smooth part, as a share of the cube's diagonal, and the gap between two choices.
_REACH, _CHOICE_GAP = 0.6, 0.57
# The worst losses are held to this quantile, lest they hide the differences among the good.
_WORST = 0.9


def coordinates(sweep: Sweep, shares: Floats) -> Floats:
    """Where a candidate lies, in units of the reach. Choices are equally far from one another."""
    parts = [
        np.eye(len(values.values))[values.number(share)] * _CHOICE_GAP / math.sqrt(2)
        if isinstance(values, Choice)
        else [share]
        for values, share in zip(sweep.space.values(), shares.tolist(), strict=True)
    ]
    return np.asarray(np.concatenate(parts) / (_REACH * math.sqrt(len(parts))))


def expected(places: Floats, owners: Integers, folds: Integers, values: Floats) -> Floats:
    """The posterior means (candidates,) at `places`, from each fit's owner, fold and value."""
    values = np.minimum(values, np.quantile(values, _WORST, method="higher"))
    squares = (places**2).sum(1)
    distances = np.sqrt(3 * (squares[:, None] + squares - 2 * places @ places.T).clip(0))
    smooth = (1 + distances) * np.exp(-distances)  # Matérn 3/2
    shared = (smooth + _OWN * np.eye(len(places)))[:, owners]
    by_fold = (folds[:, None] == folds) * (_FOLD + _TASTE * smooth[np.ix_(owners, owners)])
    covariance = shared[owners] + by_fold + _NOISE * np.eye(len(values))
    return np.asarray(values.mean() + shared @ np.linalg.solve(covariance, values - values.mean()))
