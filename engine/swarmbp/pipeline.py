"""Search, train, and form a committee: the one path that every method takes."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np

from swarmbp.base import Floats
from swarmbp.committee import Committee
from swarmbp.evaluator import GenomeEvaluator
from swarmbp.genome import Candidate
from swarmbp.learning import learn
from swarmbp.recipe import Problem, Recipe
from swarmbp.search.loop import Evaluate, SearchResult, minimise

# Wraps each search, and gives the function that scores its populations. Fan-out plugs in here.
Distributor = Callable[[GenomeEvaluator], AbstractContextManager[Evaluate]]


@dataclass(frozen=True)
class FitResult:
    """`best` and `losses` (epochs,) are the first member's; `searches` has one or one a member."""

    committee: Committee
    best: Candidate
    searches: list[SearchResult]
    losses: Floats


def fit(
    recipe: Recipe,
    problem: Problem,
    seed: np.random.SeedSequence,
    distribute: Distributor = nullcontext,
) -> FitResult:
    search_seed, training_seed = seed.spawn(2)
    candidates, searches = _candidates(recipe, problem, search_seed, distribute)
    rows, validation = problem.known, None
    if recipe.train.patience:
        rows, validation = rows[: problem.training], rows[problem.training :]
    rng = np.random.default_rng(training_seed)
    learnt = [
        learn(recipe, candidate, rows, problem.ramps, recipe.train.epochs, rng, validation)
        for candidate in candidates
    ]
    members = zip(candidates, learnt, strict=True)
    committee = Committee(tuple((c.network, weights) for c, (weights, _) in members))
    return FitResult(committee, candidates[0], searches, learnt[0][1])


def _candidates(
    recipe: Recipe, problem: Problem, seed: np.random.SeedSequence, distribute: Distributor
) -> tuple[list[Candidate], list[SearchResult]]:
    """One candidate for each member of the committee."""
    search = recipe.search
    if search.algorithm is None:
        plain = Candidate(recipe.network(problem.known), recipe.train.decay, recipe.ramp_scale)
        return [plain] * recipe.committee, []
    rng = np.random.default_rng(seed)
    # Members that shared searched weights would be copies, so each then gets its own search.
    runs, keep = (recipe.committee, 1) if search.sets_weights else (1, search.keep)
    evaluator = GenomeEvaluator(recipe, problem)
    space = evaluator.genome.space()
    with distribute(evaluator) as evaluate:
        searches = [
            minimise(search.algorithm, evaluate, space, rng, search.threshold, keep)
            for _ in range(runs)
        ]
    best = [evaluator.genome.decode(genome) for found in searches for genome in found.genomes]
    return [best[member % len(best)] for member in range(recipe.committee)], searches
