"""The best point of a grid, without the bias of having picked it (Tsamardinos et al., 2018)."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import sparse

from swarmbp.base import Integers, even_slices
from swarmstudy.analysis.inference import ALPHA
from swarmstudy.analysis.prediction_sums import PredictionSums

_DRAWS = 400
_BATCH_CELLS = 1_000_000


def selection_bias(
    predictions: Iterable[pd.DataFrame],
    variants: list[str],
    best: str,
    metric: str,
    width: int,
    clustered: bool = False,
) -> tuple[float, float, float]:
    """What to add to the `best` variant's mean score for an honest estimate, and for its interval.

    `predictions` are pieces of one method's table. The data's rows are resampled, each with all
    its predictions from every split and seed. The best variant on the drawn rows is scored on the
    rows not drawn. If rows are `clustered`, those that were always tested together are drawn
    together, which keeps groups, copies and blocks whole.
    """
    index, tested = pd.Index(variants), [np.empty((0, 2), np.intp)]

    def place(piece: pd.DataFrame) -> tuple[Integers, Integers]:
        if clustered:
            tested.append(piece[["row", "split"]].drop_duplicates().to_numpy())
        return piece["row"].to_numpy(), index.get_indexer(piece["variant"])

    sums = PredictionSums(predictions, place, len(variants), metric, width)
    terms = sums.table[np.flatnonzero(np.diff(sums.table.indptr))]
    if clustered and (clusters := _tested_together(np.concatenate(tested))).max() > 0:
        members = np.ones(len(clusters)), (clusters, np.arange(len(clusters)))
        terms = sparse.csr_array(members) @ terms
    units, by_term = terms.shape[0], terms.T.tocsr()

    def scores(weights: np.ndarray) -> np.ndarray:
        """Weights (draws, units) -> scores (draws, variants)."""
        summed = (by_term @ weights.T.astype(float)).T
        return np.asarray(sums.scores(summed.reshape(len(weights), len(variants), -1)))

    rng = np.random.default_rng(0)
    honest: list[tuple[float, float]] = []
    for part in even_slices(_DRAWS, max(1, _BATCH_CELLS // max(terms.shape))):
        picks = rng.integers(units, size=(part.stop - part.start, units))
        drawn = np.array([np.bincount(each, minlength=units) for each in picks])
        chosen = np.nan_to_num(sums.metric.sign * scores(drawn), nan=-np.inf).argmax(1)
        rest = scores(drawn == 0)
        honest += zip(
            rest[np.arange(len(rest)), chosen], rest[:, variants.index(best)], strict=True
        )
    picked, fixed = np.array(honest)[np.isfinite(honest).all(1)].T
    if not len(picked):
        return np.nan, np.nan, np.nan
    # Scores here pool rows, so they are set against the best variant's own on the same rows.
    shifts = picked - fixed.mean()
    low, high = np.quantile(shifts, [ALPHA / 2, 1 - ALPHA / 2])
    # Picking can only flatter; a shift the other way is the noise of the draws.
    sign = sums.metric.sign
    return sign * min(0.0, sign * float(np.mean(picked - fixed))), float(low), float(high)


def _tested_together(tested: Integers) -> Integers:
    """Pairs of a row and a split -> for each row, in rising order, the number of its cluster."""
    pairs = pd.DataFrame(tested, columns=["row", "split"]).drop_duplicates()
    signatures = pd.util.hash_pandas_object(pairs["split"] + 1, index=False)
    return np.asarray(pd.factorize(signatures.groupby(pairs["row"]).sum())[0])
