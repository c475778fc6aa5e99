"""The results that are still to come, counted without the driver, which may die before it tells."""

from swarmstudy.execution.backlog import Work
from swarmstudy.execution.result import Role, TrialResult, entries_id


class Awaited:
    def __init__(self, work: Work) -> None:
        self._trials = work.trials.total()
        # A sweep's winner comes before its trials, so only a sweep without any ends with it.
        self._winners = {
            (entries_id(job.swept.configuration.id), job.split)
            for job in work.sweeps
            if not len(job.trials)
        }

    def receive(self, results: list[TrialResult]) -> bool:
        """Whether all are in now."""
        for result in results:
            if result.entry is None:
                self._trials -= 1
            elif result.entry.role == Role.WINNER:
                self._winners.discard((result.configuration, result.split))
        return not self._trials and not self._winners
