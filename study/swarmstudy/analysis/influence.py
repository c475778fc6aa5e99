"""How much a setting matters, and which way: from scores at its values, on several splits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmbp.base import Floats, Integers
from swarmstudy.analysis.inference import Estimate, corrected_t
from swarmstudy.data.splits import Design
from swarmstudy.methods.sweep import Range

# A setting is shown to matter if its interval lies above this share.
_LEAST_IMPORTANCE = 0.01


@dataclass(frozen=True)
class Influence:
    """`effects` are, for each of the `values`, how far its score lies from their mean.

    `scale` is the range that they were taken from, if it was one.
    """

    setting: str
    values: list[Any]
    scale: Range | None
    importance: Estimate
    effects: list[Estimate]

    @property
    def matters(self) -> bool:
        return self.importance.low > _LEAST_IMPORTANCE


def measure(
    scores: Floats, overlap: float, design: Design | None
) -> tuple[Estimate, list[Estimate]]:
    """From scores (splits, contexts, values), where a context fixes every other setting.

    The importance is Sobol's total index: the share of the scores' variance that goes when the
    setting is averaged out. Only what two splits have in common counts as explained, so noise adds
    nothing. Without a `design` the splits share their test rows, and there are no intervals.
    """
    known = ~np.isnan(scores)
    comparable = known.sum(2, keepdims=True) > 1
    deviations = np.where(known & comparable, scores - _mean(scores, known, 2), 0)
    spreads = np.where(known, scores - _mean(scores, known, (1, 2)), 0) ** 2
    flat = deviations.reshape(len(scores), -1)
    products, variances = flat @ flat.T, spreads.sum((1, 2))

    def share(splits: Integers) -> float:
        common, total = products[np.ix_(splits, splits)], variances[splits].mean()
        pairs = common[~np.eye(len(splits), dtype=bool)] if len(splits) > 1 else common
        return float(pairs.mean() / total) if total > 1e-20 else 0.0

    splits: Any = np.arange(len(scores))
    whole = share(splits)
    importance = Estimate(max(0, whole))
    if design and len(splits) > 2:
        left_out = np.array([share(np.delete(splits, split)) for split in splits])
        # The jackknife's pseudo-values, centred on the estimate itself.
        pseudo = whole + (len(splits) - 1) * (left_out.mean() - left_out)
        interval = corrected_t(pseudo, overlap, design, least_variance=1e-12)
        low, high = np.clip([interval.low, interval.high], 0, 1).tolist()
        importance = Estimate(importance.mean, low, high)
    by_split = _mean(deviations, known & comparable, 1)[:, 0]
    return importance, [_effect(each, overlap, design) for each in by_split.T]


def _effect(by_split: Floats, overlap: float, design: Design | None) -> Estimate:
    if not len(by_split := by_split[~np.isnan(by_split)]):
        return Estimate(np.nan)
    return corrected_t(by_split, overlap, design) if design else Estimate(float(by_split.mean()))


def _mean(values: Floats, known: np.ndarray, axis: int | tuple[int, int]) -> Floats:
    with np.errstate(invalid="ignore"):
        total = np.where(known, values, 0).sum(axis, keepdims=True)
        return np.asarray(total / known.sum(axis, keepdims=True))
