"""Where a sweep's candidates come from. Each is a point of the unit cube: a share a setting."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Protocol

import numpy as np

from swarmbp.base import Floats, even_slices
from swarmbp.search.base import Algorithm, Proposals, Space
from swarmstudy.methods.sweep import Choice, Sweep

FIRST_DRAWS = 12
# TPE's cost grows with its history, so it is shown the best candidates and a sample of the rest.
_BEST_SHOWN, _OTHERS_SHOWN = 20, 40
# Its cost also grows with the draws that it has not heard back from.
_DRAWS_A_STUDY = 24
# About this share of a race's fits are candidates' first.
_FIRST_FITS = 0.45


class Sampler(Protocol):
    def ask(self, count: int, tried: list[Floats], standings: Floats, last: list[int]) -> Floats:
        """About `count` points (points, settings).

        Lower `standings` are better. `last` says which of the `tried` its last points were.
        """


class RandomDraws:
    def __init__(self, sweep: Sweep, rng: np.random.Generator) -> None:
        self._settings, self._rng = len(sweep.space), rng

    def ask(self, count: int, tried: list[Floats], standings: Floats, last: list[int]) -> Floats:
        return self._rng.random((count, self._settings))


class TreeParzen:
    """Optuna's TPE. It is told the standings afresh each round, as the race revises them."""

    def __init__(self, sweep: Sweep, rng: np.random.Generator) -> None:
        self._space, self._rng = sweep.space, rng

    def ask(self, count: int, tried: list[Floats], standings: Floats, last: list[int]) -> Floats:
        if not tried:
            return self._rng.random((count, len(self._space)))
        import optuna  # half a second to import

        kinds: dict[str, Any] = {
            key: optuna.distributions.CategoricalDistribution(range(len(values.values)))
            if isinstance(values, Choice)
            else optuna.distributions.FloatDistribution(0, 1)
            for key, values in self._space.items()
        }
        order = standings.argsort(kind="stable")
        others = order[_BEST_SHOWN:]
        shown = np.r_[order[:_BEST_SHOWN], others[:: 1 + (len(others) - 1) // _OTHERS_SHOWN or 1]]
        history = [
            optuna.trial.create_trial(
                params=self._params(tried[number]), distributions=kinds, value=rank
            )
            for number, rank in sorted(zip(shown.tolist(), range(len(shown)), strict=True))
        ]
        drawn = []
        with _quiet(optuna):
            for part in even_slices(count, _DRAWS_A_STUDY):
                seed = int(self._rng.integers(2**32))
                sampler = optuna.samplers.TPESampler(
                    seed=seed, multivariate=True, constant_liar=True
                )
                (study := optuna.create_study(sampler=sampler)).add_trials(history)
                drawn += [study.ask(kinds).params for _ in range(part.start, part.stop)]
        points = np.array([self._shares(params) for params in drawn])
        # Over few rounds TPE can keep to a poor early choice, so half the draws get a mutation.
        for point in points[1::2]:
            point[self._rng.integers(len(point))] = self._rng.random()
        return points

    def _params(self, shares: Floats) -> dict[str, float]:
        return {
            key: values.number(share) if isinstance(values, Choice) else share
            for (key, values), share in zip(self._space.items(), shares.tolist(), strict=True)
        }

    def _shares(self, params: dict[str, float]) -> list[float]:
        return [
            (params[key] + 0.5) / len(values.values) if isinstance(values, Choice) else params[key]
            for key, values in self._space.items()
        ]


class Population:
    """One of the engine's searches, or a plug-in: a generation a round. It restarts if it ends."""

    def __init__(self, algorithm: Algorithm, sweep: Sweep, rng: np.random.Generator) -> None:
        draws, bound = _FIRST_FITS * sweep.budget, np.ones(len(sweep.space), np.float32)
        population = max(6, round(math.sqrt(draws)))
        self._space = Space(-bound, bound, population, math.ceil(draws / population))
        self._algorithm, self._rng = algorithm, rng
        self._proposals: Proposals | None = None

    def ask(self, count: int, tried: list[Floats], standings: Floats, last: list[int]) -> Floats:
        genomes = None
        if self._proposals is not None:
            with suppress(StopIteration):
                genomes = self._proposals.send(standings[last])
        if genomes is None:
            self._proposals = self._algorithm.search(self._space, self._rng)
            genomes = next(self._proposals)
        return np.asarray((genomes.astype(float).clip(-1, 1) + 1) / 2)


@contextmanager
def _quiet(optuna: Any) -> Iterator[None]:
    """Only for now: a serial run shares Optuna's logger with the user's own program."""
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)
