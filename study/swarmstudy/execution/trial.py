"""One trial: data and settings in, one result out."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from swarmbp.base import Floats, Integers
from swarmbp.committee import Committee
from swarmbp.evaluator import GenomeEvaluator
from swarmbp.network import Network
from swarmbp.pipeline import Distributor, fit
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
    """One method's settings on one dataset. With a split and a seed, `id` identifies a trial."""

    id: str
    data_digest: str
    method: Method
    split_spec: SplitSpec
    root_seed: int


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


def no_change(rows: Rows) -> Committee:
    """The naive forecast as a network, so that it is stored, saved and exported like any other."""
    network = Network((len(rows.inputs) - 1, len(rows.targets)), output="linear")
    return Committee(((network, np.zeros(network.length, np.float32)),))


def run_trial(
    configuration: Configuration, split: int, seed: int, prepared: Prepared, distribute: Distributor
) -> TrialResult:
    """`seconds` covers learning and scoring; the shared encoding of the split is not in it."""
    method, stream = configuration.method, trial_seed(configuration.root_seed, split, seed)
    result = TrialResult(configuration.id, split, seed, Status.OK, search_seconds=0, evaluations=0)
    if method.learner == "network":
        started = time.perf_counter()
        _run_network(result, method.recipe, prepared, stream, distribute)
    elif method.learner == "naive":
        started, committee = time.perf_counter(), no_change(prepared.problem.known)
        _score(result, prepared, committee.outputs)
        result.model = StoredModel(committee.sizes, committee.weights, prepared.encoder.json)
    else:
        from swarmstudy.execution import sklearn_models  # scikit-learn takes a second to import

        started = time.perf_counter()
        outputs_of = sklearn_models.fit(method, prepared.problem.known, stream)
        _score(result, prepared, outputs_of)
    result.seconds = time.perf_counter() - started
    return result


def _run_network(
    result: TrialResult,
    recipe: Recipe,
    prepared: Prepared,
    stream: np.random.SeedSequence,
    distribute: Distributor,
) -> None:
    search_seconds = []

    @contextmanager
    def timed(evaluator: GenomeEvaluator) -> Iterator[Evaluate]:
        started = time.perf_counter()
        with distribute(evaluator) as evaluate:
            yield evaluate
        search_seconds.append(time.perf_counter() - started)

    fitted = fit(recipe, prepared.problem, stream, timed)
    committee, best, searches = fitted.committee, fitted.best, fitted.searches
    _score(result, prepared, committee.outputs)
    result.search_seconds, result.epochs = sum(search_seconds), len(fitted.losses)
    result.evaluations = sum(search.evaluations for search in searches)
    result.chosen_hidden = "-".join(map(str, best.network.sizes[1:-1]))
    result.chosen_decay = best.decay
    result.chosen_ramp_scale = best.ramp_scale if prepared.problem.ramps else None
    result.curves = Curves(None, None, fitted.losses)
    if searches:
        result.curves = Curves(searches[0].best_curve, searches[0].mean_curve, fitted.losses)
    result.model = StoredModel(committee.sizes, committee.weights, prepared.encoder.json)


def _score(result: TrialResult, prepared: Prepared, outputs_of: Callable[[Floats], Floats]) -> None:
    problem, truth, test_truth = prepared.problem, prepared.known_truth, prepared.test_truth
    outputs = outputs_of(problem.known.inputs[:-1]), outputs_of(prepared.test_inputs[:-1])
    if not all(np.isfinite(each).all() for each in outputs):
        raise DivergedError("the trained model's outputs are not finite")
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
