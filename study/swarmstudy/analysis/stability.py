"""The spread that seeds alone cause, and whether two methods differ in it."""

from functools import cache

import numpy as np
from scipy import special

from swarmbp.base import Floats
from swarmstudy.analysis.inference import ALPHA, Estimate, corrected_t
from swarmstudy.data.splits import Design

_DRAWS = 2000
_LEAST_UNITS = 5
_LEAST_TESTED = 3
# With this many seeds and one more, seeds and rows are taken to cause equal error. That overrates
# the rows' part even on 100 of them, as benchmarks/verdicts.py shows.
_SEED_NOISE = 6


def seed_variances(scores: Floats) -> Floats:
    """Scores (splits, seeds) with NaN gaps -> the variance in each split that has two or more."""
    scores = scores[np.count_nonzero(~np.isnan(scores), axis=1) > 1]
    if not len(scores):
        return np.empty(0)
    # Shifted, so that equal scores give exactly zero.
    return np.asarray(np.nanvar(scores - np.nanmin(scores, 1, keepdims=True), axis=1, ddof=1))


def stability_test(ours: Floats, theirs: Floats, overlap: float, design: Design) -> Estimate:
    """A paired t-test on each split's deviation over seeds, for matched scores (splits, seeds).

    Part of a deviation's error is the seeds' own, which no two splits share. The rest is that of
    the test rows, and takes Nadeau and Bengio's correction; more seeds make it the larger part.
    """
    differences = np.sqrt(seed_variances(ours)) - np.sqrt(seed_variances(theirs))
    if len(differences) < _LEAST_TESTED:
        return Estimate(np.nan)
    degrees = ours.shape[1] - 1
    return corrected_t(differences, overlap * degrees / (degrees + _SEED_NOISE), design)


def spread_ratio(ours: Floats, theirs: Floats) -> Estimate:
    """The ratio of seed spreads of matched scores (splits, seeds), with a bootstrap interval.

    Splits are resampled; where they are too few, the runs' squared deviations within them. The
    percentiles are widened as Hesterberg (2015) advises, since plain ones are too narrow for so
    few units. Too few of either give no interval.
    """
    units = np.array([seed_variances(ours), seed_variances(theirs)])
    if not units.size or not units.any():
        return Estimate(np.nan)
    with np.errstate(all="ignore"):
        ratio = float(np.sqrt(units[0].sum() / units[1].sum()))
        if units.shape[1] < _LEAST_UNITS:
            both = np.array([ours, theirs])[:, np.count_nonzero(~np.isnan(ours), axis=1) > 1]
            squares = (both - np.nanmean(both, 2, keepdims=True)) ** 2
            units = squares[:, ~np.isnan(squares[0])]
            if units.shape[1] - both.shape[1] < 3 * _LEAST_UNITS:
                return Estimate(ratio)
        count = units.shape[1]
        sums = units @ _resamples(count)
        ratios = np.sqrt(np.nan_to_num(sums[0] / sums[1], nan=1, posinf=np.inf))
    tail = special.ndtr(np.sqrt(count / (count - 1)) * special.stdtrit(count - 1, ALPHA / 2))
    ratios.sort()
    at = int(tail * len(ratios))
    return Estimate(ratio, float(ratios[at]), float(ratios[-1 - at]))


@cache
def _resamples(count: int) -> Floats:
    """(count, draws): how often each unit is drawn. Seeded, so that a report can be rebuilt."""
    draws = max(200, min(_DRAWS, 2_000_000 // count))
    chances = np.full(count, 1 / count)
    return np.random.default_rng(0).multinomial(count, chances, draws).T.astype(np.float32)
