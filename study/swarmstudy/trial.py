"""One trial: data and settings in, one record out."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from swarmbp import pipeline
from swarmbp.base import Floats, Integers
from swarmbp.judge import Judge
from swarmbp.recipe import Problem, Recipe
from swarmbp.rows import Rows
from swarmbp.search.loop import Evaluate
from swarmbp.training.loop import DivergedError
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.encoder import Encoder, fit_encoder
from swarmstudy.data.splits import Design, Split
from swarmstudy.method import Frame, Method
from swarmstudy.metrics import score

# Column name -> value, as in store/schema.py.
Record = dict[str, Any]

_TRIAL_STREAM = 1


@dataclass(frozen=True)
class Cell:
    """One method's settings on one dataset. With a split and a seed, `id` identifies a trial."""

    id: str
    data_digest: str
    method: Method
    design: Design
    root_seed: int

    @cached_property
    def recipe(self) -> Recipe:
        return self.method.recipe()

    @cached_property
    def frame(self) -> Frame:
        return self.method.frame()


@dataclass(frozen=True)
class Prepared:
    """A split, encoded. Trials that differ only in seed or in engine settings share it."""

    split: Split
    encoder: Encoder
    problem: Problem
    test_inputs: Floats


def prepare(data: Dataset, split: Split, frame: Frame) -> Prepared:
    known = np.r_[split.training, split.validation]
    encoder = fit_encoder(data, split.training, known, frame.scaling, frame.ramps)
    labels: Integers | None = None
    if data.schema.labels is None:
        targets = ((data.truth[known] - encoder.target_center) / encoder.target_scale).T
    else:
        labels = np.searchsorted(encoder.classes, data.truth[known])
        targets = np.arange(len(encoder.classes))[:, None] == labels
    rows = Rows(
        encoder.inputs(data.features, known), np.ascontiguousarray(targets, np.float32), labels
    )
    groups = None if data.groups is None else data.groups[known]
    problem = Problem(rows, len(split.training), groups, len(encoder.ramp_source))
    return Prepared(split, encoder, problem, encoder.inputs(data.features, split.test))


def trial_seed(root_seed: int, split: int, seed: int) -> np.random.SeedSequence:
    return np.random.SeedSequence([root_seed, _TRIAL_STREAM, split, seed])


def run_trial(
    cell: Cell,
    data: Dataset,
    prepared: Prepared,
    seed: np.random.SeedSequence,
    panel: pipeline.Panel = nullcontext,
) -> Record:
    """`seconds` covers learning and scoring; the shared encoding of the split is not in it."""
    split, problem = prepared.split, prepared.problem
    record: Record = {"search_seconds": 0.0, "evaluations": 0}

    @contextmanager
    def timed_panel(judge: Judge) -> Iterator[Evaluate]:
        search_started = time.perf_counter()
        with panel(judge) as evaluate:
            yield evaluate
        record["search_seconds"] = time.perf_counter() - search_started

    outputs_of: Callable[[Floats], Floats]
    if cell.frame.learner == "network":
        started = time.perf_counter()
        fitted = pipeline.fit(cell.recipe, problem, seed, timed_panel)
        outputs_of = fitted.committee.outputs
        record |= _network_columns(fitted, problem) | {"encoder": prepared.encoder.json}
    else:
        from swarmstudy.rivals import fit_rival  # scikit-learn takes a second to import

        started = time.perf_counter()
        outputs_of = fit_rival(cell.method, problem.known, int(seed.generate_state(1)[0]))
    known, test = outputs_of(problem.known.inputs[:-1]), outputs_of(prepared.test_inputs[:-1])
    if not (np.isfinite(known).all() and np.isfinite(test).all()):
        raise DivergedError("the trained model's outputs are not finite")
    parts = {
        "train": (split.training, known[: problem.training]),
        "validation": (split.validation, known[problem.training :]),
        "test": (split.test, test),
    }
    for part, (rows, outputs) in parts.items():
        record[f"{part}_rows"] = len(rows)
        if len(rows):
            scores = score(data.truth[rows], prepared.encoder.decode(outputs))
            record.update((f"{part}_{name}", value) for name, value in scores.items())
    record["row"] = data.row_numbers[split.test]
    record["truth"] = data.truth[split.test].ravel()
    record["prediction"] = prepared.encoder.decode(test).ravel()
    record["seconds"] = time.perf_counter() - started
    return record


def _network_columns(fitted: pipeline.Fitted, problem: Problem) -> Record:
    members, best = fitted.committee.members, fitted.best
    columns: Record = {
        "chosen_hidden": "-".join(map(str, best.network.sizes[1:-1])),
        "chosen_decay": best.decay,
        "chosen_ramp_scale": best.ramp_scale if problem.ramps else None,
        "epochs": len(fitted.losses),
        "loss": fitted.losses,
        "sizes": [network.sizes for network, _ in members],
        "weights": np.concatenate([weights for _, weights in members]),
    }
    if fitted.searches:
        columns["evaluations"] = sum(found.evaluations for found in fitted.searches)
        columns["best_fitness"] = fitted.searches[0].best_curve
        columns["mean_fitness"] = fitted.searches[0].mean_curve
    return columns
