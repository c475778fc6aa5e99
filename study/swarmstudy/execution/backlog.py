"""The work that is left, and the queue that deals it out."""

import time
from collections import Counter, deque
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from typing import Any

from swarmstudy.data.dataset import Dataset
from swarmstudy.execution.batch import Batch
from swarmstudy.execution.result import TrialResult
from swarmstudy.execution.runner import BatchRunner
from swarmstudy.execution.sweep.fits import FitBatch
from swarmstudy.execution.sweep.run import StoredFits, SweepJob, SweepRun
from swarmstudy.execution.threads import one_thread
from swarmstudy.methods.method import packages_for

_MOST_TRIALS = 2000
_MOST_SWEEPS_AT_ONCE = 256
# Drawing candidates gives way to the workers after this long.
_DRAWING_SECONDS = 0.05


@dataclass(frozen=True)
class Work:
    """All that is left to do. `fanout` is None for automatic."""

    batches: list[Batch]
    datasets: dict[str, Dataset]
    fanout: int | None
    sweeps: list[SweepJob] = field(default_factory=list)
    stored_fits: StoredFits = field(default_factory=dict)

    @property
    def trials(self) -> Counter[str]:
        """By configuration id."""
        counts: Counter[str] = Counter()
        for batch in self.batches:
            counts[batch.configuration.id] += len(batch.trials)
        for job in self.sweeps:
            counts[job.swept.configuration.id] += len(job.trials)
        return counts

    @property
    def needs(self) -> dict[str, str]:
        methods = [batch.configuration.method for batch in self.batches]
        return packages_for(methods + [each for job in self.sweeps for each in job.swept.probes])

    @property
    def fits(self) -> Counter[str]:
        """By configuration id, at most: some may be stored."""
        counts: Counter[str] = Counter()
        for job in self.sweeps:
            counts[job.swept.configuration.id] += job.swept.sweep.budget
        return counts


class Backlog:
    """Configurations take turns, so that an unfinished study already has matched pairs.

    `trials` counts those that wait, fits among them. Sweeps add more as their rounds end.
    """

    def __init__(self, work: Work) -> None:
        self.waiting: deque[Batch | FitBatch] = deque(work.batches)
        self.trials = sum(len(batch.trials) for batch in work.batches)
        self._work, self._jobs = work, deque(work.sweeps)
        self._sweeps: dict[tuple[str, int], SweepRun] = {}
        self._between_rounds: deque[SweepRun] = deque()

    @property
    def has_sweeps(self) -> bool:
        return bool(self._jobs or self._sweeps)

    @property
    def can_advance(self) -> bool:
        return bool(self._between_rounds)

    def advance(self) -> list[TrialResult]:
        """Queue the next round of sweeps that are ready, and return what needs no computing."""
        while self._jobs and len(self._sweeps) < _MOST_SWEEPS_AT_ONCE:
            configuration = (job := self._jobs.popleft()).swept.configuration
            data = self._work.datasets[configuration.data_digest]
            sweep = SweepRun(job, data, self._work.stored_fits)
            self._sweeps[configuration.id, job.split] = sweep
            self._between_rounds.append(sweep)
        results, deadline = [], time.monotonic() + _DRAWING_SECONDS
        while self._between_rounds and time.monotonic() < deadline:
            known, batch = (sweep := self._between_rounds.popleft()).advance()
            results += known
            if batch:
                self.give_back(batch)
            if sweep.is_over:
                del self._sweeps[sweep.job.swept.configuration.id, sweep.job.split]
            elif not sweep.awaited:
                self._between_rounds.append(sweep)
        return results

    def take(self, takers: int) -> Batch | FitBatch:
        """No more than a fair share, so that no taker idles while another holds a pile."""
        batch: Any = self.waiting.popleft()
        size = max(1, min(_MOST_TRIALS, self.trials // takers))
        self.trials -= len(batch.trials)
        self.give_back(batch, size)
        taken: Batch | FitBatch = replace(batch, trials=batch.trials[:size])
        return taken

    def give_back(self, batch: Any, done: int = 0) -> None:
        if len(rest := batch.trials[done:]):
            self.waiting.append(replace(batch, trials=rest))
            self.trials += len(rest)

    def settle(self, batch: Batch | FitBatch, results: list[TrialResult]) -> None:
        """`results` are those of the batch's first trials."""
        self.give_back(batch, len(results))
        if isinstance(batch, FitBatch):
            sweep = self._sweeps[batch.configuration.id, batch.split]
            for result in results:
                sweep.record(result)
            if not sweep.awaited:
                self._between_rounds.append(sweep)


def run_serial(work: Work) -> Generator[list[TrialResult]]:
    backlog, runner = Backlog(work), BatchRunner("serial")
    with one_thread():
        while backlog.trials or backlog.has_sweeps:
            if known := backlog.advance():
                yield known
            if backlog.trials:
                batch = backlog.take(1)
                results = runner.run(batch, work.datasets[batch.configuration.data_digest])
                backlog.settle(batch, results)
                yield results
