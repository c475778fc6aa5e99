"""The work that is left, and running it in this process."""

import time
from collections import Counter, deque
from collections.abc import Generator
from dataclasses import dataclass, field

from swarmstudy.data.dataset import Dataset
from swarmstudy.execution.batch import Batch
from swarmstudy.execution.batch_queue import BatchQueue
from swarmstudy.execution.result import TrialResult, entries_id
from swarmstudy.execution.runner import BatchRunner
from swarmstudy.execution.sweep.fits import FitBatch
from swarmstudy.execution.sweep.run import StoredFits, SweepJob, SweepRun
from swarmstudy.execution.threads import one_thread
from swarmstudy.methods.method import packages_for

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
    """Gives out batches as they become known: the study's at once, and sweeps' round by round."""

    def __init__(self, work: Work) -> None:
        self._work, self._jobs = work, deque(work.sweeps)
        self._unsent: list[Batch | FitBatch] = list(work.batches)
        self._awaited = 0
        self._sweeps: dict[tuple[str, int], SweepRun] = {}
        self._between_rounds: deque[SweepRun] = deque()

    @property
    def has_sweeps(self) -> bool:
        return bool(self._jobs or self._sweeps)

    @property
    def is_done(self) -> bool:
        return not (self._unsent or self._awaited or self.has_sweeps)

    @property
    def awaits_results(self) -> bool:
        return self._awaited > 0

    @property
    def can_advance(self) -> bool:
        return bool(self._between_rounds)

    def advance(self) -> tuple[list[TrialResult], list[Batch | FitBatch]]:
        """What needs no computing, and the batches that are newly known."""
        while self._jobs and len(self._sweeps) < _MOST_SWEEPS_AT_ONCE:
            configuration = (job := self._jobs.popleft()).swept.configuration
            data = self._work.datasets[configuration.data_digest]
            self._sweeps[_key(job)] = sweep = SweepRun(job, data, self._work.stored_fits)
            self._between_rounds.append(sweep)
        batches, self._unsent = self._unsent, []
        results, deadline = [], time.monotonic() + _DRAWING_SECONDS
        while self._between_rounds and time.monotonic() < deadline:
            known, batch = (sweep := self._between_rounds.popleft()).advance()
            results += known
            if batch:
                batches.append(batch)
            if sweep.is_over:
                del self._sweeps[_key(sweep.job)]
            elif not sweep.awaited:
                self._between_rounds.append(sweep)
        self._awaited += sum(len(batch.trials) for batch in batches)
        return results, batches

    def record(self, results: list[TrialResult]) -> None:
        self._awaited -= len(results)
        for fit in (result for result in results if result.entry):
            (sweep := self._sweeps[fit.configuration, fit.split]).record(fit)
            if not sweep.awaited:
                self._between_rounds.append(sweep)


def _key(job: SweepJob) -> tuple[str, int]:
    """The configuration and split that its fits' results have."""
    return entries_id(job.swept.configuration.id), job.split


def run_serial(work: Work) -> Generator[list[TrialResult]]:
    backlog, queue, runner = Backlog(work), BatchQueue(), BatchRunner("serial")
    with one_thread():
        while not backlog.is_done:
            known, batches = backlog.advance()
            for batch in batches:
                queue.add(batch)
            if known:
                yield known
            if queue.trials:
                batch = queue.take(1)
                results = runner.run(batch, work.datasets[batch.configuration.data_digest])
                queue.add(batch, len(results))
                backlog.record(results)
                yield results
