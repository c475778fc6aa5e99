"""Trials of one split: data and settings in, a result for each seed out."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from swarmbp.base import Floats, Integers
from swarmbp.committee import Committee
from swarmbp.network import Network
from swarmbp.pipeline import FitResult, fit
from swarmbp.recipe import Problem, Recipe
from swarmbp.rows import Rows
from swarmbp.workers import Workers
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.splits import SplitSpec
from swarmstudy.execution.metrics import score
from swarmstudy.execution.permutation import permutation_importance
from swarmstudy.execution.prepared import Learnt, Prepared, outputs_of
from swarmstudy.execution.result import (
    Curves,
    Predictions,
    Status,
    StoredModel,
    TrainingFit,
    TrialResult,
)
from swarmstudy.methods.method import Method

_TRIAL_STREAM, _PERMUTATION_STREAM = 1, 4
_MOST_TRAINING_ROWS = 1000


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
    feature_importance: bool = True
    swept: bool = False


def trial_seed(root_seed: int, split: int, seed: int) -> np.random.SeedSequence:
    return np.random.SeedSequence([root_seed, _TRIAL_STREAM, split, seed])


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


def run_trials(
    configuration: Configuration,
    split: int,
    seeds: list[int],
    data: Dataset,
    prepared: Prepared,
    workers: Workers,
) -> list[TrialResult]:
    """The seeds learn and predict together, and share that time evenly."""
    learn, search_seconds = learner_of(configuration.method), []

    @contextmanager
    def searching() -> Iterator[None]:
        started = time.perf_counter()
        yield
        search_seconds.append(time.perf_counter() - started)

    started = time.perf_counter()
    streams = [trial_seed(configuration.root_seed, split, seed) for seed in seeds]
    learnt_by_seed = learn(prepared.problem, streams, workers, searching())
    inputs = prepared.problem.known.inputs, prepared.test_inputs
    outputs_by_seed = [
        [outputs_of(learnt, each) for each in inputs] for learnt, _ in learnt_by_seed
    ]
    seconds, results = (time.perf_counter() - started) / len(seeds), []
    for seed, (learnt, fitted), outputs in zip(seeds, learnt_by_seed, outputs_by_seed, strict=True):
        result = TrialResult(configuration.id, split, seed, Status.OK, evaluations=0)
        shares = _class_shares(configuration, result, prepared, learnt, outputs)
        _score(result, data, prepared, outputs, shares)
        if fitted:
            _describe_fit(result, fitted, prepared.problem, configuration.method.recipe)
        result.seconds = seconds
        result.search_seconds = sum(search_seconds) / len(seeds) if result.evaluations else 0
        _keep_model(result, configuration, prepared, learnt)
        if seed == 0:  # other rows tell more than other seeds would
            result.importance_skipped = not configuration.feature_importance
            if configuration.feature_importance:
                rng = np.random.default_rng([configuration.root_seed, _PERMUTATION_STREAM, split])
                result.feature_importance = permutation_importance(learnt, prepared, data, rng)
        results.append(result)
    return results


def _learn_networks(
    recipe: Recipe, problem: Problem, seeds: Sequence[np.random.SeedSequence], *more: Any
) -> list[tuple[Learnt, FitResult | None]]:
    return [(fitted.committee, fitted) for fitted in fit(recipe, problem, seeds, *more)]


def _no_change(rows: Rows) -> Committee:
    """The naive forecast as a network, so that it is stored, saved and exported like any other."""
    network = Network((len(rows.inputs) - 1, len(rows.targets)), output="linear")
    return Committee(((network, np.zeros(network.length, np.float32)),))


def _describe_fit(result: TrialResult, fitted: FitResult, problem: Problem, recipe: Recipe) -> None:
    best, searches = fitted.best, fitted.searches
    result.epochs = len(fitted.losses)
    result.evaluations = sum(search.evaluations for search in searches)
    result.chosen_hidden = "-".join(map(str, best.network.sizes[1:-1]))
    result.chosen_decay = best.decay
    result.chosen_ramp_scale = best.ramp_scale if problem.ramps else None
    result.chosen_features = None if problem.sources is None else fitted.columns
    result.curves = Curves(None, None, None, fitted.losses)
    if searches:
        # A search without generations has no course to show, but its screening has.
        shown, *_ = searches if recipe.search.generations else fitted.screenings or searches
        result.curves = Curves(shown.spent, shown.best_curve, shown.mean_curve, fitted.losses)


def _keep_model(
    result: TrialResult, configuration: Configuration, prepared: Prepared, learnt: Learnt
) -> None:
    if configuration.swept:
        result.settings = json.dumps(configuration.method.settings)
    if isinstance(learnt, Committee):
        result.model_dropped = not configuration.store_models
        if configuration.store_models:
            encoder = prepared.encoder.json
            result.model = StoredModel(learnt.sizes, learnt.weights, encoder, learnt.votes)


def _class_shares(
    configuration: Configuration,
    trial: TrialResult,
    prepared: Prepared,
    learnt: Any,
    outputs: list[Floats],
) -> list[Floats] | None:
    """Of the known rows and the test rows, if the learner has anything like probabilities."""
    if not getattr(learnt, "only_votes", False):
        return outputs if len(prepared.encoder.classes) else None
    from swarmstudy.execution.calibration import calibrated  # imports scikit-learn

    known = prepared.problem.known
    stream = trial_seed(configuration.root_seed, trial.split, trial.seed)
    if (shares_of := calibrated(configuration.method, learnt.members[0], known, stream)) is None:
        return None
    return [shares_of(inputs[:-1]) for inputs in (known.inputs, prepared.test_inputs)]


def _score(
    result: TrialResult,
    data: Dataset,
    prepared: Prepared,
    outputs: list[Floats],
    shares: list[Floats] | None,
) -> None:
    """`outputs` and `shares` are of the known rows and the test rows."""
    encoder, truth, cut = prepared.encoder, prepared.known_truth, prepared.problem.training
    known, test = map(encoder.decode, outputs, (prepared.known_origins, prepared.test_origins))
    of_training = of_validation = of_test = None
    if shares:
        of_known, of_test = (encoder.probabilities(each, data.schema.outputs) for each in shares)
        of_training, of_validation = of_known[:cut], of_known[cut:]
    result.test, result.test_rows = score(prepared.test_truth, test, of_test), len(test)
    result.train, result.train_rows = score(truth[:cut], known[:cut], of_training), cut
    result.validation_rows = len(truth) - cut
    if result.validation_rows:
        result.validation = score(truth[cut:], known[cut:], of_validation)
    result.predictions = Predictions(
        data.row_numbers[prepared.test],
        *_flat(prepared.test_truth, test),
        None if of_test is None else of_test.ravel(),
    )
    if result.seed == 0:
        kept = np.linspace(0, cut - 1, min(cut, _MOST_TRAINING_ROWS)).round().astype(int)
        result.training_fit = TrainingFit(*_flat(truth[kept], known[kept]))


def _flat(truth: Floats | Integers, predicted: Floats | Integers) -> tuple[Floats, Floats]:
    return truth.astype(float).ravel(), predicted.astype(float).ravel()
