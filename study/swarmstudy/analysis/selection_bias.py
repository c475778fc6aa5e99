"""The best point of a grid, without the bias of having picked it (Tsamardinos et al., 2018)."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from swarmbp.base import Floats
from swarmstudy.analysis.inference import ALPHA
from swarmstudy.execution.metrics import METRICS, ClassCounts, ErrorSums, error_terms

_DRAWS = 400
_ERROR_TERMS = 7


def selection_bias(
    predictions: Iterable[pd.DataFrame], variants: list[str], best: str, metric: str, width: int
) -> tuple[float, float, float]:
    """What to add to the `best` variant's mean score for an honest estimate, and for its interval.

    `predictions` are pieces of one method's table, with classes as numbers; `width` counts the
    classes or targets. The data's rows are resampled, each with all its predictions from every
    split and seed. The best variant on the drawn rows is scored on the rows not drawn.
    """
    sign, formula = METRICS[metric].sign, METRICS[metric].formula
    regression = METRICS[metric].task == "regression"
    terms = _terms_by_row(predictions, pd.Index(variants), regression, width)
    rows = terms.shape[0]

    def scores(sums: Floats) -> Any:
        with np.errstate(all="ignore"):
            if regression:
                return formula(ErrorSums(sums.reshape(len(variants), width, _ERROR_TERMS)))
            return formula(ClassCounts(*sums.reshape(len(variants), 3, width).swapaxes(0, 1)))

    rng, honest = np.random.default_rng(0), []
    by_term = terms.T.tocsr()
    for _ in range(_DRAWS):
        drawn = np.bincount(rng.integers(rows, size=rows), minlength=rows).astype(float)
        chosen = np.nan_to_num(sign * scores(by_term @ drawn), nan=-np.inf).argmax()
        honest.append(scores(by_term @ (drawn == 0).astype(float))[chosen])
    # Scores here pool all rows, so they are set against the best variant's pooled score.
    shifts = np.array(honest) - scores(by_term @ np.ones(rows))[variants.index(best)]
    shifts = shifts[np.isfinite(shifts)]
    if not len(shifts):
        return np.nan, np.nan, np.nan
    low, high = np.quantile(shifts, [ALPHA / 2, 1 - ALPHA / 2])
    # Picking can only flatter; a shift the other way is the noise of the draws.
    return sign * min(0.0, sign * float(shifts.mean())), float(low), float(high)


def _terms_by_row(
    predictions: Iterable[pd.DataFrame], variants: pd.Index, regression: bool, width: int
) -> sparse.csr_array:
    """(rows that were ever tested, variants × terms): sums from which any metric follows."""
    stride = width * (_ERROR_TERMS if regression else 3)
    total = sparse.csr_array((1, len(variants) * stride))
    center = None
    for piece in filter(len, predictions):
        truth, predicted = piece["truth"].to_numpy(), piece["prediction"].to_numpy()
        if regression:
            truth, predicted = truth.reshape(-1, width), predicted.reshape(-1, width)
            center = truth.mean(0) if center is None else center
            values = error_terms(truth, predicted, center).reshape(len(piece), -1)
            columns = np.resize(np.arange(stride), values.shape)
        else:
            values = np.column_stack([truth == predicted, np.ones((len(piece), 2))])
            columns = np.column_stack([truth, width + truth, 2 * width + predicted]).astype(int)
        columns = columns + stride * variants.get_indexer(piece["variant"])[:, None]
        rows = piece["row"].to_numpy().repeat(values.shape[1])
        shape = (max(total.shape[0], rows.max() + 1), total.shape[1])
        total.resize(shape)
        total = total + sparse.csr_array((values.ravel(), (rows, columns.ravel())), shape)
    return total[np.flatnonzero(np.diff(total.indptr))]
