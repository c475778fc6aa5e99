"""The queue from which trials are dealt."""

from collections import deque
from dataclasses import replace
from typing import Any

from swarmstudy.execution.batch import Batch
from swarmstudy.execution.sweep.fits import FitBatch

_MOST_TRIALS = 2000


class BatchQueue:
    """Configurations take turns, so that an unfinished study already has matched pairs.

    `trials` counts those that wait, fits among them.
    """

    def __init__(self) -> None:
        self.waiting: deque[Batch | FitBatch] = deque()
        self.trials = 0

    def add(self, batch: Any, done: int = 0) -> None:
        """Without its first trials, which are `done`."""
        if len(rest := batch.trials[done:]):
            self.waiting.append(replace(batch, trials=rest))
            self.trials += len(rest)

    def take(self, takers: int) -> Batch | FitBatch:
        """No more than a fair share, so that no taker idles while another holds a pile."""
        batch: Any = self.waiting.popleft()
        size = max(1, min(_MOST_TRIALS, self.trials // takers))
        self.trials -= len(batch.trials)
        self.add(batch, size)
        taken: Batch | FitBatch = replace(batch, trials=batch.trials[:size])
        return taken
