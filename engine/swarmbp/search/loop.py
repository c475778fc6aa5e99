"""The one loop that drives every algorithm: it evaluates, counts and keeps the best."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from swarmbp.base import Floats
from swarmbp.search.base import Algorithm, Space

Evaluate = Callable[[Floats], Floats]


@dataclass(frozen=True)
class SearchResult:
    """The best genomes seen (kept, genes), best first, and two curves (generations + 1,)."""

    genomes: Floats
    best_curve: Floats
    mean_curve: Floats
    evaluations: int


def minimise(
    algorithm: Algorithm,
    evaluate: Evaluate,
    space: Space,
    rng: np.random.Generator,
    threshold: float | None = None,
    keep: int = 1,
) -> SearchResult:
    """Stop when the budget is spent, the algorithm returns, or the best reaches `threshold`.

    A score that is not finite counts as the worst. Of tied genomes the earliest wins.
    """
    budget = space.population * (space.generations + 1)
    proposals = algorithm.search(space, rng)
    population = next(proposals)
    kept, kept_scores = np.empty((0, len(space.lower)), np.float32), np.empty(0)
    best_curve, mean_curve, evaluations = [], [], 0
    while True:
        space.check(population)
        population = population[: budget - evaluations].astype(np.float32, copy=False)
        evaluations += len(population)
        scores = np.array(evaluate(population), np.float64)
        mean = scores.sum() / len(scores)
        if not np.isfinite(mean):
            finite = np.isfinite(scores)
            mean = scores[finite].mean() if finite.any() else np.inf
            scores[~finite] = np.inf
        if len(kept) < keep or scores.min() < kept_scores[-1]:
            top = scores.argsort(kind="stable")[:keep]
            pooled = np.concatenate([kept_scores, scores[top]])
            order = pooled.argsort(kind="stable")[:keep]
            kept, kept_scores = np.concatenate([kept, population[top]])[order], pooled[order]
        best_curve.append(kept_scores[0])
        mean_curve.append(mean)
        if evaluations == budget or (threshold is not None and kept_scores[0] <= threshold):
            break
        try:
            population = proposals.send(scores)
        except StopIteration:
            break
    return SearchResult(kept, np.array(best_curve), np.array(mean_curve), evaluations)
