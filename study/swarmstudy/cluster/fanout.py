"""Spread each generation's population over workers: the counterpart of `parfor`.

The trial scores one share itself and gives the others to tasks. Tasks, unlike actors, hold a CPU
only while they work and are retried elsewhere when a node is lost, so nothing can deadlock. A
worker keeps the judge, with its rows, between generations: only genomes and scores travel.
"""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any

import numpy as np
import ray
from threadpoolctl import threadpool_limits

from swarmbp.base import Floats
from swarmbp.judge import Judge
from swarmbp.search.loop import Evaluate

# A share must take longer than this, a few round trips, to be worth a worker.
_LEAST_SHARE_SECONDS = 0.004
_TIMED_GENERATIONS = 5
_KEPT_JUDGES = 4
_judges: dict[str, Judge] = {}
_PROCESS = uuid.uuid4().hex


class FanOut:
    def __init__(self, workers: int, forced: bool) -> None:
        self.workers, self.forced, self._most_used = workers, forced, 1

    def take_count(self) -> int:
        """The most processes that shared one generation since this was last asked."""
        count, self._most_used = self._most_used, 1
        return count

    @contextmanager
    def panel(self, judge: Judge) -> Iterator[Evaluate]:
        crew = _Crew(judge, self.workers)
        yield crew.shared if self.forced else crew.shared_if_faster
        self._most_used = max(self._most_used, crew.most_used)


class _Crew:
    def __init__(self, judge: Judge, size: int) -> None:
        self.judge, self.size, self.most_used = judge, size, 1
        self._stored: list[Any] = []
        self._warming: list[Any] | None = None
        self._alone: list[float] = []
        self._together: list[float] = []

    def shared(self, genomes: Floats) -> Floats:
        own, *others = np.array_split(genomes, min(self.size, len(genomes)))
        tasks = [self._send(share) for share in others]
        scores, processes = [self.judge(own)], {_PROCESS}
        for task, share in zip(tasks, others, strict=True):
            try:
                process, answer = ray.get(task)
            except ray.exceptions.RayError:
                process, answer = _PROCESS, self.judge(share)
            scores.append(answer)
            processes.add(process)
        self.most_used = max(self.most_used, len(processes))
        return np.concatenate(scores)

    def shared_if_faster(self, genomes: Floats) -> Floats:
        """Work alone until helpers are warm, and again for good if they turn out not to help."""
        if self._warming:
            self._warming = ray.wait(self._warming, num_returns=len(self._warming), timeout=0)[1]
        if len(self._together) == _TIMED_GENERATIONS and median(self._together) > min(self._alone):
            self.size = 1
        together = self._warming == [] and self.size > 1
        started = time.perf_counter()
        scores = self.shared(genomes) if together else self.judge(genomes)
        (self._together if together else self._alone).append(time.perf_counter() - started)
        if self._warming is None:
            self.size = max(1, min(self.size, int(self._alone[0] / _LEAST_SHARE_SECONDS)))
            self._warming = [self._send(genomes[:1]) for _ in range(self.size - 1)]
        return scores

    def _send(self, genomes: Floats) -> Any:
        # Inside a list, the reference reaches the task unresolved.
        self._stored = self._stored or [ray.put(self.judge)]
        return _score_share.remote(self._stored, genomes)


def _score(stored: list[Any], genomes: Floats) -> tuple[str, Floats]:
    key = stored[0].hex()
    if key not in _judges:
        threadpool_limits(1)
        if len(_judges) == _KEPT_JUDGES:
            del _judges[next(iter(_judges))]
        _judges[key] = ray.get(stored[0])
    with np.errstate(all="ignore"):
        return _PROCESS, _judges[key](genomes)


_score_share = ray.remote(num_cpus=1, max_retries=1)(_score)
