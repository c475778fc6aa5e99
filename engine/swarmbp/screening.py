"""Search for the columns that matter, by a fitness that trains no network.

A genome has a gene for each column, and its positive part is the column's weight in the distance
between rows. Its fitness is the squared error of a vote among other rows, in which near ones count
most. That takes microseconds, and sees columns that matter only together.
"""

import numpy as np

from swarmbp.base import Floats, Integers
from swarmbp.recipe import Problem
from swarmbp.search.base import Algorithm, Space
from swarmbp.search.loop import SearchResult, minimise

_POPULATION = 24
# The budget grows with the columns, between these numbers of them.
_LEAST_COLUMNS, _MOST_COLUMNS = 20, 100
_MOST_ROWS = 300
_VOTERS = 40
# A voter's say falls by about e^-1.5 over the mean distance in a single column.
_SHARPNESS = 1.5
# The mean target has this say beside the nearest voter's 1.
_PRIOR = 0.5
_LEAST_ROOT = 0.01
_TINY = 1e-9


def screen(
    algorithm: Algorithm, budget: int, problem: Problem, rows: Integers, rng: np.random.Generator
) -> SearchResult:
    """From these rows alone, in `budget` evaluations for each column."""
    upper = np.ones(problem.columns, np.float32)
    evaluations = budget * min(max(problem.columns, _LEAST_COLUMNS), _MOST_COLUMNS)
    space = Space(-upper, upper, _POPULATION, -(-evaluations // _POPULATION) - 1)
    return minimise(algorithm, NeighbourVote(problem, rows), space, [rng])[0]


def column_scales(screening: SearchResult) -> Floats:
    """(columns,): about 1 for those that matter most, and 0 for those that do not."""
    weights = screening.genomes[0].clip(0, 1)
    if not weights.any():
        return np.ones(len(weights), np.float32)
    return np.asarray(weights * weights.sum() / (weights @ weights))


class NeighbourVote:
    """Callable: genomes (members, columns) -> scores (members,). Each row has its own voters."""

    def __init__(self, problem: Problem, rows: Integers) -> None:
        rng = np.random.default_rng(0)  # fitness depends on the genes and the rows alone
        known, count = problem.known[rows], len(rows)
        # In a shuffled ring of the rows, a row's voters are the next ones.
        ring = rng.permutation(count)
        places = np.unique(np.arange(_MOST_ROWS) * count // _MOST_ROWS)
        self.judged = ring[places]
        steps = np.arange(1, max(2, min(count, _VOTERS + 1)))
        self.voters = ring[(places + steps[:, None]) % count]
        self.distances = np.zeros((problem.columns, self.voters.size), np.float32)
        plain = np.ascontiguousarray(known.inputs[: -1 - problem.ramps])
        for column, values in zip(problem.input_columns, plain, strict=False):
            self.distances[column] += np.abs(values[self.voters] - values[self.judged]).ravel()
        self.distances /= self.distances.mean(1, keepdims=True) + _TINY
        self.votes = np.ascontiguousarray(known.targets[:, self.voters].T)
        self.truth = known.targets[:, self.judged].T[:, None]
        self.prior = _PRIOR * known.targets.mean(1)

    def __call__(self, genomes: Floats) -> Floats:
        weights = genomes.clip(0, 1)
        weights *= -_SHARPNESS / 8 / (np.linalg.norm(weights, axis=1, keepdims=True) + _TINY)
        say = (weights @ self.distances).reshape(len(genomes), *self.voters.shape)
        # (1 + x / 8)⁸ stands in for exp(x), at a third of the cost.
        say -= say.max(1, keepdims=True) - 1
        say.clip(_LEAST_ROOT, 1, out=say)
        for _ in range(3):
            np.square(say, out=say)
        misses = np.ascontiguousarray(say.transpose(2, 0, 1)) @ self.votes
        misses += self.prior
        misses /= say.sum(1).T[:, :, None] + _PRIOR
        misses -= self.truth
        return np.asarray(np.einsum("rmo,rmo->m", misses, misses) / self.truth.size)
