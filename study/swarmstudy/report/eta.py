"""How long a run still needs."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable

from swarmstudy.execution.result import TrialResult

# A pace needs this long to show, and a result may be this late without being overdue.
_SETTLING_SECONDS = 4.0


class Eta:
    """Methods differ in cost a thousandfold, so each configuration is weighed by its own."""

    def __init__(self, pending: dict[str, int], clock: Callable[[], float] = time.monotonic):
        """`pending` counts the trials to run, by configuration id."""
        self.total, self.done = sum(pending.values()), 0
        self._pending, self._clock = pending, clock
        self._finished: Counter[str] = Counter()
        self._seconds: defaultdict[str, float] = defaultdict(float)
        # The time and the work done at the first sign of life, which leaves out Ray's start.
        self._start: tuple[float, float] | None = None
        self._latest = 0.0

    def add(self, results: list[TrialResult]) -> None:
        self.done += len(results)
        for result in results:
            self._finished[result.configuration] += 1
            self._seconds[result.configuration] += result.seconds or 0.0
        self._start = self._start or (self._clock(), sum(self._seconds.values()))
        if results:
            self._latest = self._clock()

    def spare(self, counts: dict[str, int]) -> None:
        """So many need no computing after all."""
        for id_, count in counts.items():
            self._pending[id_] -= count
            self.total -= count

    def seconds_left(self) -> float | None:
        """None until every configuration is timed, and again while results are overdue."""
        if self.done >= self.total:
            return 0.0
        waiting = Counter(self._pending) - self._finished
        if not self._start or waiting.keys() - self._finished.keys():
            return None
        watched = self._latest - self._start[0]
        worked = sum(self._seconds.values()) - self._start[1]
        if watched < _SETTLING_SECONDS or not worked:
            return None
        costs = {id_: self._seconds[id_] / self._finished[id_] for id_ in waiting}
        quiet = self._clock() - self._latest
        left = sum(waiting[id_] * costs[id_] for id_ in waiting) * watched / worked - quiet
        is_overdue = left <= 0 or quiet > 2 * max(costs.values()) + _SETTLING_SECONDS
        return None if is_overdue else left
