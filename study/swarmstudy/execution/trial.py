"""One trial: data and settings in, one result out."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from swarmbp.base import Floats, Integers
from swarmbp.committee import Committee
from swarmbp.evaluator import GenomeEvaluator
from swarmbp.network import Network
from swarmbp.pipeline import Distributor, FitResult, fit
from swarmbp.recipe import Problem, Recipe
from swarmbp.rows import Rows
from swarmbp.search.loop import Evaluate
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
    problem = Problem(rows, len(split.training), groups, len(encoder.ramp_source))
    test = encoder.inputs(data.features, split.test), data.truth[split.test]
    return Prepared(encoder, problem, truth, *test, data.row_numbers[split.test], *origins)


def trial_seed(root_seed: int, split: int, seed: int) -> np.random.SeedSequence:
    return np.random.SeedSequence([root_seed, _TRIAL_STREAM, split, seed])


class Learnt(Protocol):
    """A committee, or estimators that answer like one."""

    def outputs(self, inputs: Floats) -> Floats: ...


def learner_of(method: Method) -> Callable[..., tuple[Learnt, FitResult | None]]:
    """A function of a problem, a seed and a distributor. Its imports are done, and so not timed."""
    if method.learner == "network":
        return partial(_learn_network, method.recipe)
    if method.learner == "naive":
        return lambda problem, *_: (_no_change(problem.known), None)
    from swarmstudy.execution import sklearn_models  # scikit-learn takes a second to import

    return lambda problem, stream, *_: (sklearn_models.fit(method, problem.known, stream), None)


def outputs_of(learnt: Learnt, inputs: Floats) -> Floats:
    if not np.isfinite(outputs := learnt.outputs(inputs[:-1])).all():
        raise DivergedError("the trained model's outputs are not finite")
    return outputs


def run_trial(
    configuration: Configuration, split: int, seed: int, prepared: Prepared, distribute: Distributor
) -> TrialResult:
    """`seconds` covers learning and scoring; the shared encoding of the split is not in it."""
    result = TrialResult(configuration.id, split, seed, Status.OK, evaluations=0)
    if configuration.swept:
        result.settings = json.dumps(configuration.method.settings)
    learn, search_seconds = learner_of(configuration.method), []

    @contextmanager
    def timed(evaluator: GenomeEvaluator) -> Iterator[Evaluate]:
        started = time.perf_counter()
        with distribute(evaluator) as evaluate:
            yield evaluate
        search_seconds.append(time.perf_counter() - started)

    started = time.perf_counter()
    learnt, fitted = learn(
        prepared.problem, trial_seed(configuration.root_seed, split, seed), timed
    )
    _score(result, prepared, learnt)
    if fitted:
        _describe_fit(result, fitted, bool(prepared.problem.ramps))
    if isinstance(learnt, Committee):
        result.model_dropped = not configuration.store_models
        if configuration.store_models:
            result.model = StoredModel(learnt.sizes, learnt.weights, prepared.encoder.json)
    result.seconds, result.search_seconds = time.perf_counter() - started, sum(search_seconds)
    return result


def _learn_network(
    recipe: Recipe,
    problem: Problem,
    stream: np.random.SeedSequence,
    distribute: Distributor = nullcontext,
) -> tuple[Learnt, FitResult]:
    fitted = fit(recipe, problem, stream, distribute)
    return fitted.committee, fitted


def _no_change(rows: Rows) -> Committee:
    """The naive forecast as a network, so that it is stored, saved and exported like any other."""
    network = Network((len(rows.inputs) - 1, len(rows.targets)), output="linear")
    return Committee(((network, np.zeros(network.length, np.float32)),))


def _describe_fit(result: TrialResult, fitted: FitResult, has_ramps: bool) -> None:
    best, searches = fitted.best, fitted.searches
    result.epochs = len(fitted.losses)
    result.evaluations = sum(search.evaluations for search in searches)
    result.chosen_hidden = "-".join(map(str, best.network.sizes[1:-1]))
    result.chosen_decay = best.decay
    result.chosen_ramp_scale = best.ramp_scale if has_ramps else None
    result.curves = Curves(None, None, fitted.losses)
    if searches:
        result.curves = Curves(searches[0].best_curve, searches[0].mean_curve, fitted.losses)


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
