"""Sweeps against Optuna's TPE: the winner's error on fresh folds, by fits

Every entrant has the same engine, space, inner folds and seeds. Optuna runs at its defaults, one
candidate after another, and scores each by its mean error on five folds. All winners are then
scored on the same 15 fresh folds and seeds. An error is the per cent of rows wrong, or the RMSE in
per cent of the target's standard deviation.
"""

import json
import os
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from joblib import Parallel, delayed

from swarmstudy.execution.backlog import Work, run_serial
from swarmstudy.execution.result import ALL_ROWS
from swarmstudy.execution.runner import BatchRunner
from swarmstudy.execution.sweep.fits import Fit, FitBatch
from swarmstudy.execution.sweep.run import SweepJob
from swarmstudy.methods.sweep import Choice
from swarmstudy.planning.request import open_request

SPACE = {
    "hidden.1": {"low": 2, "high": 48},
    "train.decay": {"low": 1e-3, "high": 30, "log": True},
    "train.rate": {"low": 1e-4, "high": 1, "log": True},
    "train.epochs": {"low": 10, "high": 120, "log": True},
    "activation": ["tanh", "relu", "sigmoid"],
    "scaling": ["minmax", "zscore"],
}
# Those that the race was developed on, with other seeds, and those that it was not.
SETS = {
    "developed on": "suite/ecoli suite/glass suite/ionosphere suite/pima suite/sonar suite/vehicle"
    " suite/vowel more/concrete regression/autompg regression/servo regression/stock",
    "others": "wine breast_cancer moons suite/car diabetes regression/bodyfat regression/triazines",
}
BUDGET, MULTIPLES, REPEATS, FOLDS = 100, (1, 1.5, 2, 3), 10, 5
_FIRST_SEED, _FRESH_SEED, _FRESH_FITS = 10_000, 10**6, 15


def measure(data: Path) -> Iterator[str]:
    cases = [
        (group, name, repeat)
        for repeat in range(REPEATS)
        for group, names in SETS.items()
        for name in names.split()
    ]
    jobs = (
        delayed(_errors)(data, name, seed) for seed, (_, name, _) in enumerate(cases, _FIRST_SEED)
    )
    index = pd.MultiIndex.from_tuples(cases, names=["group", "set", "repeat"])
    errors = pd.DataFrame(Parallel(os.cpu_count())(jobs), index)
    yield errors.groupby(["group", "set"], sort=False).mean().round(2).to_string()
    for group, rows in [*errors.groupby("group"), ("all", errors)]:
        # The sets are fixed, so the uncertainty is that of the repeats.
        gaps = rows.sub(rows["ours"], axis=0).groupby("set")
        reach = 1.96 * np.sqrt((gaps.sem() ** 2).sum()) / gaps.ngroups
        table = {"error": rows.mean(), "above ours": gaps.mean().mean(), "±": reach}
        yield f"{group}\n{pd.DataFrame(table | {'sets behind': (gaps.mean() > 0).sum()}).round(2)}"


class _Problem:
    """One dataset with one root seed's inner folds."""

    def __init__(self, folder: Path, name: str, root_seed: int) -> None:
        source = {"path": str(folder / f"{name}.csv")} if "/" in name else {"builtin": name}
        method = {"use": "bp2", "train.trainer": "adam", "sweep": SPACE, "budget": BUDGET}
        content = {"root_seed": root_seed, "data": [source], "methods": [method]}
        self.plan = open_request(content, {}, None).plan
        (self.swept,), (self.data,) = self.plan.swept.values(), self.plan.datasets.values()
        self._runner = BatchRunner("benchmark")

    def error(self, point: dict, fold: int) -> float:
        configuration = self.swept.at(point, self.data)
        fit = Fit(0, 0, fold, "", "", configuration.method)
        batch = FitBatch(configuration, ALL_ROWS, self.swept.metric, [fit])
        score = self._runner.run(batch, self.data)[0].entry.score
        if score is None:
            return 100
        return 100 * (1 - score if self.data.schema.labels else score / self.data.truth.std())

    def our_winner(self, sampler: str) -> dict:
        swept = replace(self.swept, sweep=replace(self.swept.sweep, sampler=sampler))
        job = SweepJob(swept, ALL_ROWS, np.empty((0, 2), int))
        *_, last = run_serial(Work([], self.plan.datasets, None, [job]))
        return json.loads(last[-1].entry.point)


def _errors(folder: Path, name: str, seed: int) -> dict[str, float]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    problem, fresh = _Problem(folder, name, seed), _Problem(folder, name, _FRESH_SEED + seed)
    winners = {"ours": problem.our_winner("tpe"), "ours, random": problem.our_winner("random")}
    winners |= _optuna(problem, seed, False, MULTIPLES) | _optuna(problem, seed, True, (1,))

    @cache
    def fresh_error(point: str) -> float:
        return np.mean([fresh.error(json.loads(point), fold) for fold in range(_FRESH_FITS)])

    return {entrant: fresh_error(json.dumps(point)) for entrant, point in winners.items()}


def _optuna(problem: _Problem, seed: int, prunes: bool, multiples: tuple) -> dict[str, dict]:
    """Its best finished trial at each multiple of the budget; the last may overrun it."""
    kinds = {key: distribution(values) for key, values in problem.swept.sweep.space.items()}
    pruner = optuna.pruners.WilcoxonPruner() if prunes else optuna.pruners.NopPruner()
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed), pruner=pruner)
    rng, fits, finished, winners = np.random.default_rng(seed), 0, [], {}
    for multiple in multiples:
        while fits < multiple * BUDGET:
            trial, errors = study.ask(kinds), []
            for fold in rng.permutation(FOLDS).tolist():  # as the pruner's manual advises
                errors.append(problem.error(trial.params, fold))
                trial.report(errors[-1], fold)
                if trial.should_prune():
                    break
            fits += len(errors)
            study.tell(trial, np.mean(errors))  # also if pruned, as the manual advises
            if len(errors) == FOLDS:
                finished.append((np.mean(errors), trial.number, trial.params))
        winners[f"{'Wilcoxon' if prunes else 'TPE'} {multiple}×"] = min(finished)[2]
    return winners


def distribution(values):
    kinds = optuna.distributions
    if isinstance(values, Choice):
        return kinds.CategoricalDistribution(values.values)
    kind = kinds.IntDistribution if values.whole else kinds.FloatDistribution
    return kind(values.low, values.high, log=values.log)
