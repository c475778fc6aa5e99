"""The fitness of genomes. An evaluator can be pickled, so any worker can score some of them."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from swarmbp.base import Floats
from swarmbp.fitness import Fitness, Measure
from swarmbp.genome import Genome
from swarmbp.learning import learn
from swarmbp.recipe import Problem, Recipe, Search
from swarmbp.rows import Rows
from swarmbp.training.loop import DivergedError


class GenomeEvaluator:
    """Callable: genomes (members, genes) -> scores (members,), each a function of its own genome.

    Candidates that are trained first all draw the same random numbers, in every trial, so that
    their scores differ by their genes and not by luck.
    """

    def __init__(self, recipe: Recipe, problem: Problem) -> None:
        self.recipe, self.search, self.ramps = recipe, recipe.search, problem.ramps
        self.genome = Genome(recipe, problem.known)
        self.measure: Measure = self.search.fitness
        if problem.known.labels is None and self.measure != "sse":
            self.measure = "mse"
        self.folds = _folds(self.search, problem, np.random.default_rng(0))

    def __call__(self, genomes: Floats) -> Floats:
        if self.search.epochs or self.ramps or self.search.genes != ("weights",):
            return np.array([self._score(genome) for genome in genomes])
        return self._kernel(genomes)

    def __getstate__(self) -> dict[str, object]:
        # The kernel's buffers are views of one another, which pickling would pull apart.
        return {name: value for name, value in vars(self).items() if name != "_kernel"}

    @cached_property
    def _kernel(self) -> Fitness:
        return Fitness(self.genome.widest, self.folds[0][1], self.measure)

    def _score(self, genome: Floats) -> float:
        candidate = self.genome.decode(genome, self.search.width)
        tallies, epochs = [], self.search.epochs
        for number, (training, validation) in enumerate(self.folds):
            rng = np.random.default_rng([1, number])
            try:
                weights, _ = learn(self.recipe, candidate, training, self.ramps, epochs, rng)
            except DivergedError:
                return np.inf
            fitness = Fitness(candidate.network, validation, self.measure)
            tallies.append(fitness.tallies(weights[None]))
        rows = sum(len(validation) for _, validation in self.folds)
        return float(fitness.scores(np.sum(tallies, axis=0), rows)[0])


def _folds(search: Search, problem: Problem, rng: np.random.Generator) -> list[tuple[Rows, Rows]]:
    """Pairs of a training fold to train a candidate on, and a validation fold to score it on."""
    known = problem.known

    def sample(start: int, stop: int) -> slice | np.ndarray:
        if search.max_rows is None or stop - start <= search.max_rows:
            return slice(start, stop)
        return start + np.sort(rng.choice(stop - start, search.max_rows, replace=False))

    if search.rows == "folds":
        chosen = sample(0, len(known))
        rows = known[chosen]
        if not search.epochs:  # nothing is learnt, so the folds together are simply all the rows
            return [(rows, rows)]
        cuts = len(rows) * np.arange(search.folds + 1) // search.folds
        if problem.groups is not None:
            starts = np.flatnonzero(np.diff(problem.groups[chosen])) + 1
            if len(starts):
                cuts[1:-1] = starts[np.abs(starts[:, None] - cuts[1:-1]).argmin(0)]
        return [
            (rows[np.r_[:start, stop : len(rows)]], rows[start:stop])
            for start, stop in pairwise(np.unique(cuts).tolist())
        ]
    training = sample(0, problem.training)
    scored = known[training if search.rows == "training" else sample(problem.training, len(known))]
    return [(known[training] if search.epochs else scored, scored)]
