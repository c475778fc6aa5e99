"""Trials in a batch."""

from dataclasses import dataclass

from swarmbp.base import Integers
from swarmstudy.errors import printable
from swarmstudy.execution.result import Status, TrialResult
from swarmstudy.execution.trial import Configuration


@dataclass(frozen=True)
class Batch:
    """`trials` are rows of (split, seed). `crashes` counts the workers lost under it."""

    configuration: Configuration
    trials: Integers
    crashes: int = 0

    def failure(self, number: int, error: str) -> TrialResult:
        split, seed = self.trials[number].tolist()
        return TrialResult(self.configuration.id, split, seed, Status.FAILED, printable(error))
