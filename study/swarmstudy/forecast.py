"""How long a run still needs."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable
from statistics import fmean

from swarmstudy.trial import Record


class Forecast:
    """Cheap trials finish first, so what is left is weighed by the cost of its own cell."""

    def __init__(self, pending: dict[str, int], clock: Callable[[], float] = time.monotonic):
        """`pending` counts the trials to run, by cell."""
        self.total, self.done = sum(pending.values()), 0
        self._pending, self._clock = pending, clock
        self._finished: Counter[str] = Counter()
        self._seconds: defaultdict[str, float] = defaultdict(float)
        # The time and the work done at the first sign of life, which leaves out Ray's start.
        self._start: tuple[float, float] | None = None

    def add(self, records: list[Record]) -> None:
        self.done += len(records)
        for record in records:
            self._finished[record["cell"]] += 1
            self._seconds[record["cell"]] += record.get("seconds", 0.0)
        self._start = self._start or (self._clock(), sum(self._seconds.values()))

    def seconds_left(self) -> float | None:
        """None until a pace is known."""
        if self.done == self.total:
            return 0.0
        if not self._start or not (worked := sum(self._seconds.values()) - self._start[1]):
            return None
        costs = {cell: self._seconds[cell] / count for cell, count in self._finished.items()}
        usual = fmean(costs.values())
        left = sum(
            (count - self._finished[cell]) * costs.get(cell, usual)
            for cell, count in self._pending.items()
        )
        return left * (self._clock() - self._start[0]) / worked
