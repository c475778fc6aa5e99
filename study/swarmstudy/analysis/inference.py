"""The tests and intervals, on plain arrays."""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy import special

from swarmbp.base import Floats
from swarmstudy.data.serial import cosine_terms
from swarmstudy.data.splits import Design

ALPHA = 0.05
# Slow drift reaches the lowest frequencies alone, however many blocks the rows are cut into.
_DRIFT_COSINES = 2
_PERMUTATIONS = 20_000


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float = np.nan
    high: float = np.nan
    t: float = np.nan
    p_value: float = np.nan


def corrected_t(
    values: Floats, overlap: float, design: Design | None = None, least_variance: float = 0
) -> Estimate:
    """Nadeau and Bengio (2003), two-sided, for one value a split (splits,).

    Splits share rows, so the variance of the mean is (1 / splits + overlap) × the sample
    variance, where `overlap` is test rows / training rows. Splits count for no more than the
    design's groups, and in time order the variance is at least the long-run one. Scores on few
    rows can all agree; `least_variance` then stands in, or else only the signs are evidence.
    """
    count, mean = len(values), float(values.mean())
    units = min(count, design.groups) if design and design.groups else count
    if units < 2:
        return Estimate(mean)
    degrees, variance = units - 1, float(values.var(ddof=1))
    if np.ptp(values) <= 1e-12 * np.abs(values).max() + 1e-15:
        if not least_variance and abs(mean) < 1e-15:
            return Estimate(mean, mean, mean, p_value=1.0)
        if not least_variance:
            return Estimate(mean, p_value=2.0 ** (1 - units))
        variance = least_variance
    elif design and design.spec.in_time:
        degrees = min(degrees, max(_DRIFT_COSINES, 0 if design.drifting else count // 2))
        # So few cosines may all be small by chance.
        variance = max(variance, long_run_variance(values, degrees))
    error = float(np.sqrt((1 / units + overlap) * variance))
    reach = float(special.stdtrit(degrees, 1 - ALPHA / 2)) * error
    p_value = float(2 * special.stdtr(degrees, -abs(mean / error)))
    return Estimate(mean, mean - reach, mean + reach, mean / error, p_value)


def long_run_variance(series: Floats, cosines: int) -> float:
    """The low-frequency cosine estimator (Müller and Watson, 2015).

    Only the slowest swings of a series tell how far its mean may be off. The estimate has as many
    degrees of freedom as `cosines`.
    """
    return float(np.mean(cosine_terms(series, range(1, cosines + 1)) ** 2))


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment; NaN stays NaN and does not count."""
    order = p_values.argsort()[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


@dataclass(frozen=True)
class Friedman:
    ranks: Floats
    chi2: float
    p_value: float
    critical_difference: float


def friedman(scores: Floats) -> Friedman:
    """Demšar (2006) for scores (datasets, methods), higher being better.

    The p-value comes from permuting each dataset's ranks, since the usual approximations fail on
    few datasets. It is exact where the permutations are few. The critical difference is Nemenyi's.
    """
    from scipy import stats  # half a second to import, and most studies have one dataset

    sets, methods = scores.shape
    ranks = stats.rankdata(-scores.round(12), axis=1)

    # The distribution of the methods' rank sums, in which the first dataset may stay as it is.
    sums = ranks[:1]
    if math.factorial(methods) ** (sets - 1) <= _PERMUTATIONS:
        for row in ranks[1:]:
            sums = (sums[:, None] + list(permutations(row))).reshape(-1, methods)
    else:
        rng = np.random.default_rng(0)  # so that a report can be rebuilt
        for row in ranks[1:]:
            sums = sums + rng.permuted(np.tile(row, (_PERMUTATIONS, 1)), axis=1)
        sums[0] = ranks.sum(0)
    p_value = np.mean((sums**2).sum(1) >= (ranks.sum(0) ** 2).sum())
    chi2 = 12 * sets / (methods + 1) * ranks.mean(0).var()
    q = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / np.sqrt(2)
    difference = q * np.sqrt(methods * (methods + 1) / (6 * sets))
    return Friedman(ranks.mean(0), float(chi2), float(p_value), float(difference))
