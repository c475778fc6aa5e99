"""How many CPUs a study could use. That many tasks are queued, which is what an autoscaler sees."""

# A further CPU must have this much to do. Costs are also watched this long before any is wanted.
_LEAST_SECONDS = 5
_MOST_CPUS = 1000


class Demand:
    """A trial's cost is taken as the CPU time that there was, over the trials that it went to."""

    def __init__(self, now: float) -> None:
        self._finished = 0
        self._quick: set[str] = set()
        self._seconds = self._cpu_seconds = 0.0
        self._asked_at = now

    def note(self, configuration: str, finished: int, seconds: float) -> None:
        self._finished += finished
        if seconds < _LEAST_SECONDS:
            self._quick.add(configuration)

    def takers(self, configuration: str) -> int:
        """Trials that may be long are cut for CPUs to come, since a batch hides those it holds."""
        return 1 if configuration in self._quick else _MOST_CPUS

    def cpus(self, unfinished: int, present: int, now: float) -> int:
        passed, self._asked_at = now - self._asked_at, now
        if present:
            self._seconds += passed
            self._cpu_seconds += passed * present
        if self._seconds < _LEAST_SECONDS:
            return 0 if present else min(unfinished, _MOST_CPUS)
        work = unfinished * self._cpu_seconds / max(1, self._finished + present)
        return min(unfinished, _MOST_CPUS, int(work / _LEAST_SECONDS))
