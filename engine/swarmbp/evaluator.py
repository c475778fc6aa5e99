"""The fitness of genomes. An evaluator can be pickled, so any worker can score some of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from swarmbp.base import Floats
from swarmbp.fitness import Fitness, Measure
from swarmbp.folds import search_folds
from swarmbp.genome import Genome
from swarmbp.learning import Member, PopulationTrainer, Trained
from swarmbp.recipe import Problem, Recipe


@dataclass(frozen=True)
class Evaluation:
    """Scores (members,) and, if they are to be weighed, each genome's `networks`: one a fold."""

    scores: Floats
    networks: list[Sequence[Trained]] = field(default_factory=list)

    @classmethod
    def joined(cls, parts: Sequence["Evaluation"]) -> "Evaluation":
        if len(parts) == 1:
            return parts[0]
        networks = [each for part in parts for each in part.networks]
        return cls(np.concatenate([part.scores for part in parts]), networks)


class GenomeEvaluator:
    """Evaluates genomes (members, genes), each by its own numbers alone.

    Candidates that are trained first all draw the same random numbers, in every trial, so that
    their scores differ by their genes and not by luck.
    """

    def __init__(self, recipe: Recipe, problem: Problem, screened: Floats | None = None) -> None:
        self.recipe, self.search = recipe, recipe.search
        self.genome = Genome(recipe, problem, screened)
        self.measure: Measure = self.search.fitness
        if problem.known.labels is None and self.measure != "sse":
            self.measure = "mse"
        known, nothing = problem.known, slice(0)
        self.folds = [
            (known[training if self.search.epochs else nothing], known[scored])
            for training, scored in search_folds(self.search, problem)
        ]
        # Without its rows, which would travel to every helper.
        self.problem = Problem(known[nothing], 0, None, problem.ramps, problem.sources)

    def __call__(self, genomes: Floats) -> Evaluation:
        if self.search.epochs or "hidden" in self.search.genes:
            return self._after_training(genomes)
        weights = genomes[:, self.genome.parts["weights"]]
        if self.problem.ramps or "features" in self.search.genes:
            weights, genome = weights.copy(), self.genome
            scales = genome.ramp_scales(genomes), genome.column_scales(genomes)
            genome.widest.layers(weights)[0] *= self.problem.input_scales(*scales)[:, :, None]
        return Evaluation(self._kernel(weights))

    def __getstate__(self) -> dict[str, object]:
        # The kernel's buffers are views of one another, which pickling would pull apart.
        return {name: value for name, value in vars(self).items() if name != "_kernel"}

    @cached_property
    def _kernel(self) -> Fitness:
        return Fitness(self.genome.widest, self.folds[0][1], self.measure)

    def _after_training(self, genomes: Floats) -> Evaluation:
        search, by_fold = self.search, []
        tallies: list[list[Floats]] = [[] for _ in genomes]
        for fold, (training, scored) in enumerate(self.folds):
            candidates = (self.genome.decode(genome, fold, search.width) for genome in genomes)
            trainer = PopulationTrainer(
                self.recipe, self.problem, training, search.epochs, may_decorrelate=False
            )
            seed = np.random.SeedSequence([1, fold])
            trained = trainer.train([Member(each, seed) for each in candidates])
            for network in {each.network for each in trained}:
                alike = [number for number, each in enumerate(trained) if each.network == network]
                fitness = Fitness(network, scored, self.measure)
                weights = np.array([trained[number].weights for number in alike])
                for number, tally in zip(alike, fitness.tallies(weights), strict=True):
                    tallies[number].append(tally)
            by_fold.append(trained)
        rows = sum(len(scored) for _, scored in self.folds)
        scores = fitness.scores(np.array([sum(each) for each in tallies]), rows)
        return Evaluation(scores, list(zip(*by_fold, strict=True)) if search.weigh else [])
