"""The pipeline's first step: search, and name a candidate for each member of the committee."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from swarmbp.base import Floats
from swarmbp.evaluator import Evaluation, GenomeEvaluator
from swarmbp.folds import known_folds, search_folds
from swarmbp.genome import Candidate, Genome
from swarmbp.learning import Trained
from swarmbp.recipe import Problem, Recipe
from swarmbp.screening import column_scales, screen
from swarmbp.search.loop import SearchResult, minimise
from swarmbp.weighing import OutOfFold, Team, apportion
from swarmbp.workers import Workers

_MOST_TEAMS = 32
# A stand-in is judged alone, and a mean of networks needs less decay than one network does.
_MEMBERS_DECAY = 0.25


@dataclass(frozen=True)
class SearchOutcome:
    """Of one seed. `searches` has one, or one a member; `teams` are the networks that they kept."""

    candidates: list[Candidate]
    searches: list[SearchResult] = field(default_factory=list)
    screenings: list[SearchResult] = field(default_factory=list)
    teams: list[Team] = field(default_factory=list)


def searches_in_step(recipe: Recipe) -> bool:
    """Whether several seeds gain from it. One that trains candidates has stacks of its own."""
    return not recipe.search.epochs and not recipe.search.screens


def find(
    recipe: Recipe,
    problem: Problem,
    seeds: Sequence[np.random.SeedSequence],
    workers: Workers,
) -> list[SearchOutcome]:
    search = recipe.search
    if (algorithm := search.started_algorithm) is None:
        plain = Candidate(recipe.network(problem.known), recipe.train.decay, recipe.ramp_scale)
        return [SearchOutcome([plain] * recipe.committee) for _ in seeds]
    if len(seeds) > 1 and not searches_in_step(recipe):
        return [find(recipe, problem, [seed], workers)[0] for seed in seeds]
    streams = [np.random.default_rng(seed) for seed in seeds]
    # Each fold has its own, so that no network is scored on rows that chose its columns.
    folds = search_folds(search, problem) if search.screens else []
    screenings = [screen(algorithm, search.screening, problem, rows, *streams) for rows, _ in folds]
    screened = np.array(list(map(column_scales, screenings))) if screenings else None
    evaluator = GenomeEvaluator(recipe, problem, screened)
    genome, space = evaluator.genome, evaluator.genome.space()
    # Members that shared searched weights would be copies, so each then gets its own search.
    runs, keep = (recipe.committee, 1) if search.sets_weights else (1, search.keep)
    keeper = _Keeper(workers.share(evaluator))
    by_run = [
        minimise(algorithm, keeper, space, streams, search.threshold, keep) for _ in range(runs)
    ]
    if keeper.kept:
        candidates, teams = _weighed(recipe, problem, genome, keeper.kept)
        return [SearchOutcome(candidates, by_run[0], screenings, teams)]
    return [
        SearchOutcome(_in_turn(recipe, genome, searches), list(searches), screenings)
        for searches in zip(*by_run, strict=True)
    ]


class _Kept(NamedTuple):
    score: float
    genome: Floats
    networks: Sequence[Trained]


class _Keeper:
    """Gives an evaluator's scores, and keeps the networks that it trained, best first."""

    def __init__(self, evaluate: Callable[[Floats], list[Evaluation]]) -> None:
        self.evaluate = evaluate
        self.kept: list[_Kept] = []

    def __call__(self, genomes: Floats) -> Floats:
        if (evaluation := Evaluation.joined(self.evaluate(genomes))).networks:
            new = map(_Kept, evaluation.scores, genomes.copy(), evaluation.networks)
            finite = [each for each in [*self.kept, *new] if np.isfinite(each.score)]
            self.kept = sorted(finite, key=lambda each: each.score)[:_MOST_TEAMS]
        return evaluation.scores


def _in_turn(recipe: Recipe, genome: Genome, searches: Sequence[SearchResult]) -> list[Candidate]:
    best = [each for found in searches for each in found.genomes]
    return [genome.decode(best[member % len(best)], member) for member in range(recipe.committee)]


def _weighed(
    recipe: Recipe, problem: Problem, genome: Genome, kept: list[_Kept]
) -> tuple[list[Candidate], list[Team]]:
    """The best genomes get as many members as their networks earn out of fold."""
    folds = known_folds(problem, recipe.search.folds)
    teams = [Team(each.networks, folds) for each in kept]
    class_weights = recipe.train.weights_of_classes(problem.known)
    shares = OutOfFold(teams[: recipe.search.keep], problem.known, class_weights).shares()
    seats = np.arange(len(shares)).repeat(apportion(shares, recipe.committee))
    candidates = [genome.decode(kept[seat].genome, member) for member, seat in enumerate(seats)]
    factor = _MEMBERS_DECAY if "decay" in recipe.search.genes else 1
    return [replace(each, decay=factor * each.decay) for each in candidates], teams
