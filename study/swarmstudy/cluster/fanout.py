"""Spread each generation's population over workers: the counterpart of `parfor`.

The trial evaluates one share itself and gives the others to helpers: actors that keep the
evaluator, with its rows, so that only genomes and their evaluations travel. They live for one
batch. A helper gets work only once it has started, and the trial takes over from one that is lost,
so nothing can deadlock.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any

import numpy as np
import ray

from swarmbp.base import Floats
from swarmbp.evaluator import Evaluation, Evaluator, GenomeEvaluator
from swarmstudy.execution.threads import keep_one_thread

# A share must take longer than this, a few round trips, to be worth a helper.
_LEAST_SHARE_SECONDS = 0.015
_TIMED_GENERATIONS = 5
_START_SECONDS = 30


class _Helper:
    def start(self) -> None:
        keep_one_thread()

    def set_evaluator(self, evaluator: GenomeEvaluator) -> None:
        self.evaluator = evaluator

    def score(self, genomes: Floats) -> Evaluation:
        with np.errstate(all="ignore"):
            return self.evaluator(genomes)


_HELPER: Any = ray.remote(num_cpus=1)(_Helper)


class FanOut:
    """A context manager. Unless `forced`, helpers are started and used only where they pay."""

    def __init__(self, workers: int, forced: bool) -> None:
        self.workers, self.forced, self.most_used = workers, forced, 1
        self.ready: list[Any] = []
        self._starting: dict[Any, Any] = {}

    def __enter__(self) -> "FanOut":
        if self.forced:  # before any trial's clock starts
            self.start_helpers(self.workers - 1, _START_SECONDS)
        return self

    def __exit__(self, *_: object) -> None:
        for helper in *self.ready, *self._starting.values():
            ray.kill(helper)

    def start_helpers(self, count: int, patience: float = 0) -> list[Any]:
        """Start helpers until there are `count`, and return those that are ready."""
        while len(self.ready) + len(self._starting) < count:
            helper = _HELPER.remote()
            self._starting[helper.start.remote()] = helper
        if calls := list(self._starting):
            for call in ray.wait(calls, num_returns=len(calls), timeout=patience)[0]:
                self.ready.append(self._starting.pop(call))
        return self.ready[:count]

    def take_count(self) -> int:
        """The most processes that shared one generation since this was last asked."""
        count, self.most_used = self.most_used, 1
        return count

    @contextmanager
    def distribute(self, evaluator: GenomeEvaluator) -> Iterator[Evaluator]:
        search = _SharedSearch(self, evaluator)
        yield search.shared if self.forced else search.shared_if_faster


class _SharedSearch:
    """One search's use of the helpers."""

    def __init__(self, fan: FanOut, evaluator: GenomeEvaluator) -> None:
        self.fan, self.evaluator, self.size = fan, evaluator, fan.workers
        self._has_evaluator: list[Any] = []
        self._lead = 0
        self._alone: list[float] = []
        self._together: list[float] = []

    def shared(self, genomes: Floats) -> Evaluation:
        helpers = self.fan.start_helpers(self.size - 1)[: len(genomes) - 1]
        if not helpers:
            return self.evaluator(genomes)
        even = -(-len(genomes) // (len(helpers) + 1))
        own = min(even + self._lead, len(genomes) - len(helpers))
        shares = list(zip(helpers, np.array_split(genomes[own:], len(helpers)), strict=True))
        calls = [self._send(helper, share) for helper, share in shares]
        started = time.perf_counter()
        scores = [self.evaluator(genomes[:own])]
        finished = time.perf_counter()
        for call, (helper, share) in zip(calls, shares, strict=True):
            try:
                scores.append(ray.get(call))
            except ray.exceptions.RayError:
                scores.append(self.evaluator(share))
                self.fan.ready.remove(helper)
                helpers.remove(helper)
                ray.kill(helper)
                self.size -= 1
        self.fan.most_used = max(self.fan.most_used, 1 + len(helpers))
        # Helpers start a round trip late, so the trial keeps as many more as fill its wait.
        waited = (time.perf_counter() - finished) / (finished - started) * own
        self._lead = min(even // 2, max(0, self._lead + (waited > 2) - (waited < 0.5)))
        return Evaluation.joined(scores)

    def shared_if_faster(self, genomes: Floats) -> Evaluation:
        """Work alone until helpers are ready, and again for good if they turn out not to help."""
        alone, together = self._alone, self._together
        if len(together) >= _TIMED_GENERATIONS and median(together) > median(alone):
            self.size = 1
        helped = bool(alone and self.fan.start_helpers(self.size - 1))
        started = time.perf_counter()
        scores = self.shared(genomes) if helped else self.evaluator(genomes)
        (together if helped else alone).append(time.perf_counter() - started)
        self.size = max(1, min(self.size, int(min(alone) / _LEAST_SHARE_SECONDS)))
        return scores

    def _send(self, helper: Any, genomes: Floats) -> Any:
        if helper not in self._has_evaluator:
            self._has_evaluator.append(helper)
            helper.set_evaluator.remote(self.evaluator)
        return helper.score.remote(genomes)
