"""Search, train, and form a committee: the one path that every method takes."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np

from swarmbp.base import Floats, Integers
from swarmbp.committee import Committee
from swarmbp.folds import held_out_runs
from swarmbp.genome import Candidate
from swarmbp.learning import Member, PopulationTrainer, Trained, stack_size
from swarmbp.recipe import Problem, Recipe
from swarmbp.search.loop import SearchResult
from swarmbp.searching import SearchOutcome, find, searches_in_step
from swarmbp.training.loop import check_finite
from swarmbp.weighing import OutOfFold, Team, apportion
from swarmbp.workers import ALONE, Workers

# Out of fold a member answers alone, so the members together are better than they seem there.
_FAVOURED = 4
_LEAST_VOTES = 64
_CHOSEN_SCALE = 0.5
_MOST_SEEDS = 32
# A rough count of multiplications, which decides only how many seeds are stacked.
_MOST_PRODUCTS = 10**10
_PASSES_AN_EPOCH = 6
_CALL_COST = 100


@dataclass(frozen=True)
class FitResult:
    """`best` and `losses` (epochs,) are the first member's; `searches` has one or one a member.

    There are `screenings` for each fold, if any. If the columns were searched, `columns` are those
    whose mean scale among the members is at least a half.
    """

    committee: Committee
    best: Candidate
    searches: list[SearchResult]
    screenings: list[SearchResult]
    losses: Floats
    columns: Integers | None


def seeds_at_once(recipe: Recipe, problem: Problem) -> int:
    """As many as gain from being fitted together, and still finish within about a second."""
    if not searches_in_step(recipe):
        return 1
    network, search, rows = recipe.network(problem.known), recipe.search, len(problem.known)
    passes = _PASSES_AN_EPOCH * recipe.train.epochs
    if search.algorithm:
        passes += search.population * (search.generations + 1) // _PASSES_AN_EPOCH
    products = passes * (network.length + _CALL_COST) * (rows + _CALL_COST)
    members = min(_MOST_SEEDS, stack_size(recipe, network, rows), _MOST_PRODUCTS // (products + 1))
    return max(1, members // recipe.committee)


def fit(
    recipe: Recipe,
    problem: Problem,
    seeds: Sequence[np.random.SeedSequence],
    workers: Workers = ALONE,
    searching: AbstractContextManager[object] | None = None,
) -> list[FitResult]:
    """One result for each seed, the same as it would get alone. `searching` wraps that step."""
    search_seeds, training_seeds = zip(*(seed.spawn(2) for seed in seeds), strict=True)
    products = len(seeds) * _training_products(recipe, problem)
    workers.expect(len(seeds) * recipe.committee, products)
    with searching or nullcontext():
        outcomes = find(recipe, problem, search_seeds, workers)
    rows, validation, size = problem.known, None, recipe.committee
    held_out: Sequence[range] = []
    if recipe.train.patience:
        rows, validation = rows[: problem.training], rows[problem.training :]
        held_out = [range(problem.training, len(problem.known))] * size
    elif recipe.search.weigh or _calibrates(recipe, problem):
        held_out = held_out_runs(problem, recipe.search.folds, size)
    blind = held_out if held_out and not validation else [None] * size
    members = [
        Member(*each)
        for found, seed in zip(outcomes, training_seeds, strict=True)
        for each in zip(found.candidates, seed.spawn(size), blind, strict=True)
    ]
    trainer = PopulationTrainer(recipe, problem, rows, recipe.train.epochs, validation)
    trained = workers.share_once(trainer.train, members, products)
    for each in trained:
        check_finite(recipe.train.trainer, each.weights, each.losses)
    return [
        _result(recipe, problem, found, Team(trained[start : start + size], held_out))
        for start, found in zip(range(0, len(trained), size), outcomes, strict=True)
    ]


def _training_products(recipe: Recipe, problem: Problem) -> int:
    passes = _PASSES_AN_EPOCH * recipe.train.epochs * recipe.committee
    return passes * recipe.network(problem.known).length * len(problem.known)


def _calibrates(recipe: Recipe, problem: Problem) -> bool:
    return recipe.calibrate and problem.known.labels is not None


def _result(recipe: Recipe, problem: Problem, found: SearchOutcome, members: Team) -> FitResult:
    columns = None
    if scales := [c.column_scales for c in found.candidates if c.column_scales is not None]:
        mean = np.mean(scales, axis=0)
        columns = np.flatnonzero(mean >= min(_CHOSEN_SCALE, mean.max()))
    committee = _committee(recipe, problem, [members, *found.teams])
    losses = members.networks[0].losses
    return FitResult(
        committee, found.candidates[0], found.searches, found.screenings, losses, columns
    )


def _committee(recipe: Recipe, problem: Problem, teams: list[Team]) -> Committee:
    """The first team is the members; the others are the search's, which may earn votes too."""
    if len(teams) == 1 and not _calibrates(recipe, problem):
        return Committee(tuple((each.network, each.weights) for each in teams[0].networks))
    judged = OutOfFold(teams, problem.known, recipe.train.weights_of_classes(problem.known))
    sizes = [len(team.networks) for team in teams]
    counts = apportion(judged.shares(_FAVOURED), max(_LEAST_VOTES, 2 * sizes[0]), np.array(sizes))
    votes = {team: count for team, count in enumerate(counts.tolist()) if count}
    sharpness = 1.0
    if _calibrates(recipe, problem):
        sharpness = judged.sharpness({team: count * sizes[team] for team, count in votes.items()})
    elected = [(each, count) for team, count in votes.items() for each in teams[team].networks]
    members = tuple((each.network, _sharpened(each, sharpness)) for each, _ in elected)
    common = np.gcd.reduce(list(votes.values()))
    return Committee(members, tuple(int(count // common) for _, count in elected))


def _sharpened(trained: Trained, factor: float) -> Floats:
    weights = trained.weights.copy()
    trained.network.layers(weights)[-1] *= factor
    return weights
