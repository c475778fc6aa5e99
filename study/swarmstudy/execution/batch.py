"""Trials in batches, and the queue that deals them out."""

from collections import deque
from dataclasses import dataclass, replace

from swarmbp.base import Integers
from swarmstudy.data.dataset import Dataset
from swarmstudy.errors import printable
from swarmstudy.execution.result import Status, TrialResult
from swarmstudy.execution.trial import Configuration

_MOST_TRIALS = 2000


@dataclass(frozen=True)
class Batch:
    """`trials` are rows of (split, seed). `crashes` counts the workers lost under it."""

    configuration: Configuration
    trials: Integers
    crashes: int = 0

    def failure(self, number: int, error: str) -> TrialResult:
        split, seed = self.trials[number].tolist()
        return TrialResult(self.configuration.id, split, seed, Status.FAILED, printable(error))


@dataclass(frozen=True)
class Work:
    """All that is left to do. `fanout` is None for automatic."""

    batches: list[Batch]
    datasets: dict[str, Dataset]
    fanout: int | None

    @property
    def trials(self) -> int:
        return sum(len(batch.trials) for batch in self.batches)


class Backlog:
    """Configurations take turns, so that an unfinished study already has matched pairs."""

    def __init__(self, work: Work) -> None:
        self.waiting, self.trials = deque(work.batches), work.trials

    def take(self, takers: int) -> Batch:
        """No more than a fair share, so that no taker idles while another holds a pile."""
        batch = self.waiting.popleft()
        size = max(1, min(_MOST_TRIALS, self.trials // takers))
        self.trials -= len(batch.trials)
        self.give_back(batch, size)
        return replace(batch, trials=batch.trials[:size])

    def give_back(self, batch: Batch, done: int = 0) -> None:
        if len(rest := batch.trials[done:]):
            self.waiting.append(replace(batch, trials=rest))
            self.trials += len(rest)
