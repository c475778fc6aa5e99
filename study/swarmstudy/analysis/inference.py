"""The tests and intervals, on plain arrays."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from swarmbp.base import Floats

ALPHA = 0.05
_DRAWS = 2000
_LEAST_UNITS = 5


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float = np.nan
    high: float = np.nan
    t: float = np.nan
    p_value: float = np.nan


def corrected_t(values: Floats, overlap: float) -> Estimate:
    """Nadeau and Bengio (2003), two-sided, for one value a split (splits,).

    Splits share rows, so the variance of the mean is (1 / splits + overlap) × the sample
    variance, where `overlap` is test rows / training rows.
    """
    count, mean = len(values), float(values.mean())
    if count < 2:
        return Estimate(mean)
    if np.ptp(values) <= 1e-12 * np.abs(values).max() + 1e-15:
        # Scores on few rows are coarse and can agree by chance; only the signs are evidence.
        return Estimate(mean, p_value=1.0 if abs(mean) < 1e-15 else 2.0 ** (1 - count))
    error = float(np.sqrt((1 / count + overlap) * values.var(ddof=1)))
    reach = float(special.stdtrit(count - 1, 1 - ALPHA / 2)) * error
    p_value = float(2 * special.stdtr(count - 1, -abs(mean / error)))
    return Estimate(mean, mean - reach, mean + reach, mean / error, p_value)


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment; NaN stays NaN and does not count."""
    order = p_values.argsort()[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def seed_variances(scores: Floats) -> Floats:
    """Scores (splits, seeds) with NaN gaps -> the variance in each split that has two or more."""
    scores = scores[np.count_nonzero(~np.isnan(scores), axis=1) > 1]
    if not len(scores):
        return np.empty(0)
    # Shifted, so that equal scores give exactly zero.
    return np.asarray(np.nanvar(scores - np.nanmin(scores, 1, keepdims=True), axis=1, ddof=1))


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


@dataclass(frozen=True)
class Friedman:
    ranks: Floats
    chi2: float
    f: float
    p_value: float
    critical_difference: float


def friedman(scores: Floats) -> Friedman:
    """Demšar (2006) for scores (datasets, methods), higher being better.

    The p-value is that of Iman and Davenport's F, and the critical difference Nemenyi's.
    """
    from scipy import stats  # half a second to import, and most studies have one dataset

    sets, methods = scores.shape
    ranks = stats.rankdata(-scores.round(12), axis=1).mean(0)
    chi2 = 12 * sets / (methods * (methods + 1)) * ((ranks - (methods + 1) / 2) ** 2).sum()
    room = sets * (methods - 1) - chi2
    f = (sets - 1) * chi2 / room if room > 1e-9 else np.inf
    p_value = stats.f.sf(f, methods - 1, (methods - 1) * (sets - 1))
    # F calls any unanimous ranking certain; no p-value can be below that ranking's own chance.
    p_value = max(p_value, np.exp((1 - sets) * special.gammaln(methods + 1)))
    q = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / np.sqrt(2)
    difference = q * np.sqrt(methods * (methods + 1) / (6 * sets))
    return Friedman(ranks, float(chi2), float(f), float(p_value), float(difference))
