"""Spread a trial's populations and members over workers: the counterpart of `parfor`.

The trial does one share itself and gives the others to helpers, which live for one batch. A helper
gets work only once it has started, and the trial takes over from one that is lost, so nothing can
deadlock.
"""

import time
from collections.abc import Callable
from itertools import pairwise
from statistics import median
from typing import Any

import ray

from swarmbp.workers import Item, Items, Result, Workers
from swarmstudy.cluster.helper import LOST, Helper

# How long a share must take to be worth a helper: of a generation, and of a step that is done once.
_LEAST_SHARE_SECONDS, _LEAST_LONE_SHARE_SECONDS = 0.003, 0.25
_PRODUCTS_A_SECOND = 2e10
# A step waits for helpers to start for at most this part of the time that it would take alone.
_PATIENCE = 0.25
_TIMED_GENERATIONS = 5
_START_SECONDS = 30
# In items. Shares change slowly, as each new size needs new buffers.
_LEAD_STEP = 0.25


class FanOut(Workers):
    """A context manager. Unless `forced`, helpers are started and used only where they pay."""

    def __init__(self, workers: int, forced: bool, nodes: dict[str, str]) -> None:
        """`nodes` is a label selector."""
        self.workers, self.forced, self.most_used = workers, forced, 1
        self._nodes = nodes
        self.ready: list[Helper] = []
        self._starting: dict[Any, Helper] = {}

    def __enter__(self) -> "FanOut":
        if self.forced:  # before any trial's clock starts
            self.start_helpers(self.workers, _START_SECONDS)
        return self

    def __exit__(self, *_: object) -> None:
        for helper in *self.ready, *self._starting.values():
            helper.end()

    def share(self, task: Callable[[Items], Result]) -> Callable[[Items], list[Result]]:
        return _SharedTask(self, task)

    def share_once(
        self, task: Callable[[list[Item]], list[Result]], items: list[Item], products: int
    ) -> list[Result]:
        worth = _worth(len(items), products)
        patience = min(_START_SECONDS, _PATIENCE * products / _PRODUCTS_A_SECOND)
        self.start_helpers(worth, patience if worth > 1 + len(self.ready) else 0)
        return [result for share in self.share(task)(items) for result in share]

    def expect(self, items: int, products: int) -> None:
        self.start_helpers(_worth(items, products))

    def start_helpers(self, workers: int, patience: float = 0) -> None:
        """Until so many processes, the trial's among them, are starting or `ready`."""
        while 1 + len(self.ready) + len(self._starting) < min(workers, self.workers):
            helper = Helper(self._nodes)
            self._starting[helper.started] = helper
        if calls := list(self._starting):
            for call in ray.wait(calls, num_returns=len(calls), timeout=patience)[0]:
                self.ready.append(helper := self._starting.pop(call))
                try:
                    helper.connect()
                except LOST:
                    self.dismiss(helper)

    def dismiss(self, helper: Helper) -> None:
        self.ready.remove(helper)
        self.workers -= 1
        helper.end()

    def take_count(self) -> int:
        count, self.most_used = self.most_used, 1
        return count


def _worth(items: int, products: int) -> int:
    """How many processes a step deserves that is done once."""
    return min(items, int(products / _PRODUCTS_A_SECOND / _LEAST_LONE_SHARE_SECONDS))


class _SharedTask:
    """Unless forced, it has as many helpers as its time is worth, and none if they are no help."""

    def __init__(self, fan: FanOut, task: Callable[[Any], Any]) -> None:
        self._fan, self._task, self._size = fan, task, fan.workers
        self._stored: Any = None
        self._lead, self._is_repeated = 0.0, False
        self._gains: list[float] = []

    def __call__(self, items: Any) -> list[Any]:
        self._fan.start_helpers(self._size if self._is_repeated else 1)
        helpers = self._fan.ready[: min(self._size, len(items)) - 1]
        even = -(-len(items) // (len(helpers) + 1))
        own = min(even + int(self._lead), len(items) - len(helpers))
        sent = time.perf_counter()
        shares = self._send(helpers, items[own:]) if helpers else []
        started = time.perf_counter()
        results = [self._task(items[:own])]
        finished = time.perf_counter()
        results += [self._receive(helper, share) for helper, share in shares]
        ended, an_item = time.perf_counter(), (finished - started) / own
        used = 1 + sum(helper in self._fan.ready for helper in helpers)
        self._fan.most_used = max(self._fan.most_used, used)
        # Helpers start a round trip late, so the trial keeps as many more as fill its wait.
        waited = (ended - finished) / an_item
        self._lead = min(even / 2, max(0, self._lead + ((waited > 2) - (waited < 1)) * _LEAD_STEP))
        if not self._fan.forced:
            self._resize(an_item * len(items), ended - sent if helpers else None)
        self._is_repeated = True
        return results

    def _send(self, helpers: list[Helper], items: Any) -> list[tuple[Helper, Any]]:
        if self._stored is None:
            self._stored = ray.put(self._task)
        cuts = pairwise(len(items) * number // len(helpers) for number in range(len(helpers) + 1))
        shares = [(helper, items[slice(*cut)]) for helper, cut in zip(helpers, cuts, strict=True)]
        for helper, share in shares:
            try:
                helper.send(self._stored, share)
            except LOST:
                self._fan.dismiss(helper)
        return shares

    def _receive(self, helper: Helper, share: Any) -> Any:
        if helper in self._fan.ready:
            try:
                return helper.receive()
            except LOST:
                self._fan.dismiss(helper)
        return self._task(share)

    def _resize(self, alone: float, together: float | None) -> None:
        """From a call's seconds, and what it would have taken alone."""
        self._size = max(1, min(self._size, int(alone / _LEAST_SHARE_SECONDS)))
        if together:
            self._gains.append(alone / together)
            if len(self._gains) >= _TIMED_GENERATIONS and median(self._gains) < 1:
                self._size = 1
