"""What the default design detects, by seeded simulation

Two methods are right on 85 % and 85 % + gain of all rows. On a `disagreement` share of a
dataset's rows exactly one of them is right, in every split; seeds and retraining flip a further
3 % of each run's answers. One comparison is tested, at 5 %.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from swarmstudy.analysis.inference import ALPHA, corrected_t

_STUDIES, _SPLITS, _SEEDS, _FLIPS = 2000, 10, 3, 0.03


def measure(data: Path) -> Iterator[str]:
    for rows in 200, 2000:
        for disagreement in 0.1, 0.2:
            gains = np.arange(0.005, disagreement, 0.005)
            found = next((g for g in gains if _detected(rows, g, disagreement) >= 0.8), np.nan)
            yield (
                f"{rows} rows, disagreeing on {disagreement:.0%}: equal methods differ in"
                f" {_detected(rows, 0, disagreement):.1%};"
                f" {100 * found:.1f} points are found 4 times in 5"
            )


def _detected(rows: int, gain: float, disagreement: float) -> float:
    rng, tested, found = np.random.default_rng(0), round(0.15 * rows), 0
    edge = min(disagreement, gain / (1 - 2 * _FLIPS))
    only_ours, only_theirs = (disagreement + edge) / 2, (disagreement - edge) / 2
    chances = [only_ours, only_theirs, 0.85 - only_theirs, max(0, 0.15 - only_ours)]
    for _ in range(_STUDIES):
        kinds = rng.multinomial(rows, np.array(chances) / sum(chances))
        ours, theirs, both, _ = rng.multivariate_hypergeometric(kinds, tested, _SPLITS).T
        right = _SEEDS * np.array([ours + both, theirs + both])
        right = rng.binomial(right, 1 - _FLIPS) + rng.binomial(_SEEDS * tested - right, _FLIPS)
        found += corrected_t((right[0] - right[1]) / (_SEEDS * tested), 15 / 85).p_value < ALPHA
    return found / _STUDIES
