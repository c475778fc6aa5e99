"""What a sweep costs beside its fits

The share of two CPUs is the time of the fits over twice the wall time, without start-up: the slope
between two budgets. The fits are timed in a serial run, as on a busy machine their own clocks would
count the time that they wait. The sampler's cost is all that drawing and judging take, with losses
that cost nothing.
"""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import optuna

import swarmstudy
from benchmarks.common import run_command
from benchmarks.sweeps import distribution
from swarmstudy.execution.result import ALL_ROWS
from swarmstudy.execution.sweep.fits import Outcome
from swarmstudy.execution.sweep.run import SweepJob, SweepRun
from swarmstudy.planning.request import open_request

_SPACE = {
    "hidden.1": {"low": 8, "high": 16},
    "train.decay": {"low": 1e-3, "high": 30, "log": True},
    "train.rate": {"low": 1e-4, "high": 1, "log": True},
    "train.smoothing": {"low": 0, "high": 0.2},
    "activation": ["tanh", "relu", "sigmoid"],
    "scaling": ["minmax", "zscore"],
}
_FIT_SECONDS = 0.02


def measure(data: Path) -> Iterator[str]:
    epochs = round(200 * _FIT_SECONDS / _serial_seconds(_study(100, 200, 1), "gauge").mean())
    for splits, budgets in (10, (20, 200)), (1, (50, 1500)):
        walls, fitting = [], []
        for budget in budgets:
            study = _study(budget, epochs, splits)
            walls.append(_wall(study, f"ray-{splits}-{budget}"))
            fitting.append(_serial_seconds(study, f"serial-{splits}-{budget}"))
        share = (fitting[1].sum() - fitting[0].sum()) / (2 * (walls[1] - walls[0]))
        whole = fitting[1].sum() / (2 * walls[1])
        yield (
            f"{splits + 1} sweeps of {budgets[1]} fits of {1000 * fitting[1].mean():.0f} ms:"
            f" {share:.0%} of two CPUs; {whole:.0%} of the whole command's {walls[1]:.0f} s"
        )
    for sampler in "tpe", "gapso", "random":
        costs = (
            f"{1000 * _sampling(sampler, n) / n:.2f} at {n:,}" for n in (200, 1000, 5000, 20_000)
        )
        yield f"{sampler}, ms a fit: {', '.join(costs)}"
    yield f"Optuna's TPE alone, ms a trial: {', '.join(_optuna_alone())}"


def _optuna_alone() -> Iterator[str]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space = open_request(_study(9, 1, 1), {}, None).plan.manifest.variants[0].sweep.space
    kinds = {key: distribution(values) for key, values in space.items()}
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    rng, started = np.random.default_rng(0), time.perf_counter()
    for count in range(1, 5001):
        trial = study.ask(kinds)
        study.tell(trial, np.log(trial.params["train.decay"]) ** 2 + rng.uniform(1, 2))
        if count in (200, 1000, 5000):
            yield f"{1000 * (time.perf_counter() - started) / count:.2f} at {count:,}"


def _study(budget: int, epochs: int, splits: int, sampler: str = "tpe") -> dict:
    method = {"use": "bp2", "train": {"trainer": "adam", "epochs": epochs}, "sweep": _SPACE}
    method |= {"budget": budget, "sampler": sampler}
    return {
        "splits": splits,
        "seeds": 1,
        "data": [{"builtin": "breast_cancer"}],
        "methods": [method],
    }


def _serial_seconds(study: dict, out: str):
    return swarmstudy.run(study, out, "serial", report=False, quiet=True).sweeps["seconds"]


def _wall(study: dict, out: str) -> float:
    return run_command(study, out, "--cpus", "2", "--no-report").seconds


def _sampling(sampler: str, budget: int) -> float:
    plan = open_request(_study(budget, 1, 1, sampler), {}, None).plan
    (swept,), (data,) = plan.swept.values(), plan.datasets.values()
    sweep = SweepRun(SweepJob(swept, ALL_ROWS, np.empty((0, 2), int)), data, {})
    rng, started = np.random.default_rng(0), time.perf_counter()
    while (batch := sweep.advance()[1]) and not sweep.is_over:
        for number, fit in enumerate(batch.trials):
            loss = np.log(fit.method.recipe.train.decay) ** 2 + rng.uniform(1, 2)
            sweep.record(batch.success(number, Outcome(loss, loss, 0)))
    return time.perf_counter() - started
