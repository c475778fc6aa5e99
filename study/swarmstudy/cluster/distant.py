"""A dealer on the head, for a driver behind Ray Client, where every wait is a round trip."""

import contextlib
import threading
from queue import Queue
from typing import Any

import ray

from swarmstudy.cluster.dealer import Dealer, News, Orders
from swarmstudy.cluster.nodes import HEAD

# While some calls travel, another waits at the dealer for the next result.
_COLLECTORS = 4


class DistantDealer:
    """Like a `Dealer`. `add` does not wait for an answer, and threads collect ahead."""

    def __init__(self, orders: Orders) -> None:
        on_head: Any = ray.remote(num_cpus=0, resources={HEAD: 0.001})(Dealer)
        self._actor = on_head.options(max_concurrency=_COLLECTORS + 1).remote(orders)
        self._news: Queue[list[News]] = Queue(_COLLECTORS)
        self._is_closed = False
        for _ in range(_COLLECTORS):
            threading.Thread(target=self._collect_ahead, daemon=True).start()

    def add(self, pickled_batches: bytes, more_will_come: bool) -> None:
        self._actor.add.remote(pickled_batches, more_will_come)

    def collect(self, wait: bool) -> list[News]:
        """A silent line makes it `wait` for ever, which the user's process notices."""
        ready = max(self._news.qsize(), wait)
        return [news for _ in range(ready) for news in self._news.get()]

    def close(self) -> None:
        """The tasks end with the actor that dealt them."""
        self._is_closed = True
        with contextlib.suppress(Exception):  # the connection may be what failed
            ray.kill(self._actor)

    def _collect_ahead(self) -> None:
        try:
            while not self._is_closed:
                self._news.put(ray.get(self._actor.collect.remote()))
        except Exception as error:
            self._news.put([error])
