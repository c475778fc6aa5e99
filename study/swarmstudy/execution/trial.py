"""Trials of one split: data and settings in, a result for each seed out."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from swarmbp.base import Floats, Integers
from swarmbp.committee import Committee
from swarmbp.network import Network
from swarmbp.pipeline import FitResult, fit
from swarmbp.recipe import Problem, Recipe
from swarmbp.rows import Rows
from swarmbp.searching import Distributor
from swarmbp.training.loop import DivergedError
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.encoder import Encoder, Preprocessing, fit_encoder
from swarmstudy.data.splits import Split, SplitSpec
from swarmstudy.execution.metrics import score
from swarmstudy.execution.result import Curves, Predictions, Status, StoredModel, TrialResult
from swarmstudy.methods.method import Method

_TRIAL_STREAM = 1


@dataclass(frozen=True)
class Configuration:
    """One method's settings on one dataset. With a split and a seed, `id` identifies a trial.

    If it is `swept`, each split has a `method` of its own, which the split's sweep chose.
    """

    id: str
    data_digest: str
    method: Method
    split_spec: SplitSpec
    root_seed: int
    store_models: bool = True
    swept: bool = False


@dataclass(frozen=True)
class Prepared:
    """A split, encoded. Trials that differ only in seed or in engine settings share it.

    `known_truth` is that of the problem's rows, in the user's units. A forecast's outputs count
    from the `origins`.
    """

    encoder: Encoder
    problem: Problem
    known_truth: Floats | Integers
    test_inputs: Floats
    test_truth: Floats | Integers
    test_row_numbers: Integers
    known_origins: Floats | float
    test_origins: Floats | float


def prepare(data: Dataset, split: Split, preprocessing: Preprocessing) -> Prepared:
    known = np.r_[split.training, split.validation]
    encoder = fit_encoder(data, split.training, known, preprocessing)
    inputs, truth = encoder.inputs(data.features, known), data.truth[known]
    origins = encoder.origins(data.features, known), encoder.origins(data.features, split.test)
    if data.schema.labels is None:
        rows = Rows.of(inputs, (truth - origins[0] - encoder.target_center) / encoder.target_scale)
    else:
        rows = Rows.of(inputs, np.searchsorted(encoder.classes, truth), len(encoder.classes))
    groups = None if data.groups is None else data.groups[known]
    problem = Problem(rows, len(split.training), groups, len(encoder.ramp_source), encoder.sources)
    test = encoder.inputs(data.features, split.test), data.truth[split.test]
    return Prepared(encoder, problem, truth, *test, data.row_numbers[split.test], *origins)


def trial_seed(root_seed: int, split: int, seed: int) -> np.random.SeedSequence:
    return np.random.SeedSequence([root_seed, _TRIAL_STREAM, split, seed])


class Learnt(Protocol):
    """A committee, or estimators that answer like one."""

    def outputs(self, inputs: Floats) -> Floats: ...


def learner_of(method: Method) -> Callable[..., list[tuple[Learnt, FitResult | None]]]:
    """A function of a problem and seeds, and of the pipeline's further arguments.

    Its imports are done, and so not timed.
    """
    if method.learner == "network":
        return partial(_learn_networks, method.recipe)
    if method.learner == "naive":
        return lambda problem, seeds, *_: [(_no_change(problem.known), None) for _ in seeds]
    from swarmstudy.execution import sklearn_models  # scikit-learn takes a second to import

    return lambda problem, seeds, *_: [
        (sklearn_models.fit(method, problem.known, seed), None) for seed in seeds
    ]


def outputs_of(learnt: Learnt, inputs: Floats) -> Floats:
    if not np.isfinite(outputs := learnt.outputs(inputs[:-1])).all():
        raise DivergedError("the trained model's outputs are not finite")
    return outputs


def run_trials(
    configuration: Configuration,
    split: int,
    seeds: list[int],
    prepared: Prepared,
    distribute: Distributor,
) -> list[TrialResult]:
    """The seeds learn together, and share the time evenly. The split's encoding is not in it."""
    learn, search_seconds = learner_of(configuration.method), []

    @contextmanager
    def searching() -> Iterator[None]:
        started = time.perf_counter()
        yield
        search_seconds.append(time.perf_counter() - started)

    started = time.perf_counter()
    streams = [trial_seed(configuration.root_seed, split, seed) for seed in seeds]
    results = [
        TrialResult(configuration.id, split, seed, Status.OK, evaluations=0) for seed in seeds
    ]
    learnt_by_seed = learn(prepared.problem, streams, distribute, searching())
    for result, (learnt, fitted) in zip(results, learnt_by_seed, strict=True):
        _score(result, prepared, learnt)
        if configuration.swept:
            result.settings = json.dumps(configuration.method.settings)
        if fitted:
            _describe_fit(result, fitted, prepared.problem)
        if isinstance(learnt, Committee):
            result.model_dropped = not configuration.store_models
            if configuration.store_models:
                encoder = prepared.encoder.json
                result.model = StoredModel(learnt.sizes, learnt.weights, encoder, learnt.votes)
    seconds = time.perf_counter() - started
    for result in results:
        result.seconds = seconds / len(seeds)
        result.search_seconds = sum(search_seconds) / len(seeds) if result.evaluations else 0
    return results


def _learn_networks(
    recipe: Recipe, problem: Problem, seeds: Sequence[np.random.SeedSequence], *more: Any
) -> list[tuple[Learnt, FitResult | None]]:
    return [(fitted.committee, fitted) for fitted in fit(recipe, problem, seeds, *more)]


def _no_change(rows: Rows) -> Committee:
    """The naive forecast as a network, so that it is stored, saved and exported like any other."""
    network = Network((len(rows.inputs) - 1, len(rows.targets)), output="linear")
    return Committee(((network, np.zeros(network.length, np.float32)),))


def _describe_fit(result: TrialResult, fitted: FitResult, problem: Problem) -> None:
    best, searches = fitted.best, fitted.searches
    result.epochs = len(fitted.losses)
    result.evaluations = sum(search.evaluations for search in searches)
    result.chosen_hidden = "-".join(map(str, best.network.sizes[1:-1]))
    result.chosen_decay = best.decay
    result.chosen_ramp_scale = best.ramp_scale if problem.ramps else None
    result.chosen_features = None if problem.sources is None else fitted.columns
    result.curves = Curves(None, None, fitted.losses)
    if searches:
        # A search without generations has no course to show, but its screening has.
        shown = searches if len(searches[0].best_curve) > 1 else fitted.screenings or searches
        result.curves = Curves(shown[0].best_curve, shown[0].mean_curve, fitted.losses)


def _score(result: TrialResult, prepared: Prepared, learnt: Learnt) -> None:
    problem, truth, test_truth = prepared.problem, prepared.known_truth, prepared.test_truth
    outputs = outputs_of(learnt, problem.known.inputs), outputs_of(learnt, prepared.test_inputs)
    known, test = map(
        prepared.encoder.decode, outputs, (prepared.known_origins, prepared.test_origins)
    )
    cut = problem.training
    result.test, result.test_rows = score(test_truth, test), len(test)
    result.train, result.train_rows = score(truth[:cut], known[:cut]), cut
    result.validation_rows = len(truth) - cut
    if result.validation_rows:
        result.validation = score(truth[cut:], known[cut:])
    flat = test_truth.astype(float).ravel(), test.astype(float).ravel()
    result.predictions = Predictions(prepared.test_row_numbers, *flat)
