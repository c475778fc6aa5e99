"""Keep a cluster's CPUs busy with batches, and deal with the workers that it loses.

The dealer lives inside the cluster, so that no CPU waits for a word from the user's machine.
Batches come to it, and results leave it, as bytes and in bulk.
"""

import contextlib
import pickle
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from queue import Empty, Queue, SimpleQueue
from typing import Any

from ray import exceptions

from swarmstudy.cluster.dealt import Dealt, Task
from swarmstudy.cluster.demand import Demand
from swarmstudy.cluster.nodes import PROBE_SECONDS, Needs, Nodes
from swarmstudy.cluster.worker import Done
from swarmstudy.errors import RESUMES, RunStoppedError, UserError, last_line
from swarmstudy.execution.batch import Batch
from swarmstudy.execution.batch_queue import BatchQueue
from swarmstudy.execution.sweep.fits import FitBatch

# Pickled results, a line for the user, or the error that ended the dealing.
News = bytes | str | Exception

_LOSSES = (
    exceptions.WorkerCrashedError,
    exceptions.NodeDiedError,
    exceptions.OutOfMemoryError,
    exceptions.ObjectLostError,
    exceptions.LocalRayletDiedError,
    exceptions.TaskCancelledError,
    exceptions.TaskUnschedulableError,
)
_MOST_CRASHES = 3
_SURVEY_SECONDS = 1.0
_COLLECT_SECONDS = 0.25
_COLLECT_BYTES = 1 << 20
# Dealing waits for a line that is too slow for the results.
_MOST_UNCOLLECTED = 500


@dataclass(frozen=True)
class Orders:
    """`datasets` are references, by digest. A private Ray has no `needs`, and cannot grow."""

    datasets: dict[str, Any]
    fanout: int | None
    most_cpus: int | None
    needs: Needs | None


class Dealer:
    """Any thread may call its public methods. All else happens on a thread of its own."""

    def __init__(self, orders: Orders) -> None:
        self._orders, self._queue, self._demand = orders, BatchQueue(), Demand(time.monotonic())
        self._most_cpus = orders.most_cpus or sys.maxsize
        self._events: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._news: Queue[News] = Queue(_MOST_UNCOLLECTED)
        self._nodes = Nodes(orders.needs, self._news.put)
        self._dealt = Dealt(orders.datasets, orders.fanout is not None, self._on_end)
        self._errors_in_a_row = 0
        self._more_will_come, self._is_closed = True, False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def add(self, pickled_batches: bytes, more_will_come: bool) -> None:
        self._events.put(partial(self._enqueue, pickled_batches, more_will_come))

    def collect(self, wait: bool = True) -> list[News]:
        """What there is. If that is nothing, it may `wait` a moment."""
        news: list[News] = []
        size = 0
        with contextlib.suppress(Empty):
            while size < _COLLECT_BYTES:
                news.append(item := self._news.get(wait and not news, _COLLECT_SECONDS))
                size += len(item) if isinstance(item, bytes) else 0
        return news

    def close(self) -> None:
        """Ray ends the tasks when the process that dealt them leaves."""
        self._is_closed = True
        self._events.put(lambda: None)
        self._thread.join(_SURVEY_SECONDS)

    def _work(self) -> None:
        try:
            self._nodes.survey(PROBE_SECONDS)
            while not self._is_closed:
                survey_at = time.monotonic() + _SURVEY_SECONDS
                while (left := survey_at - time.monotonic()) > 0:
                    with contextlib.suppress(Empty):
                        self._events.get(timeout=left)()
                    if self._is_closed:
                        return
                    self._fill()
                self._nodes.survey()
                self._recall_outdated()
        except (UserError, RunStoppedError) as error:
            self._news.put(error)
        except Exception as error:  # the user's side may not know its class
            self._news.put(RuntimeError(last_line(error)))

    def _enqueue(self, pickled_batches: bytes, more_will_come: bool) -> None:
        self._more_will_come &= more_will_come  # calls may overtake one another
        for batch in pickle.loads(pickled_batches):
            self._queue.add(batch)

    def _fill(self) -> None:
        cpus = min(self._nodes.open_cpus, self._most_cpus)
        # A few tasks more than CPUs hide the time that dealing takes.
        places = 2 * cpus
        if self._orders.needs:
            wanted = self._demand.cpus(self._unfinished, self._usable_cpus, time.monotonic())
            places = max(places, wanted)
        pinned = self._fill_limited_nodes() if self._nodes.limits else 0
        while self._queue.trials:
            workers, held = self._workers(self._queue.waiting[0], cpus), self._dealt.cpus - pinned
            # A queued task would take the CPU that a helper needs.
            fans_out = workers > 1 or self._dealt.cpus > len(self._dealt.tasks)
            if held + workers > (cpus if fans_out else places) and (held or not places):
                return
            if self._dealt.tasks and self._dealt.cpus + workers > self._most_cpus:
                return
            self._deal(workers, None, places)

    def _fill_limited_nodes(self) -> int:
        """Each gets tasks of its own, up to its limit. Returns how many they all have."""
        for node, limit in self._nodes.limits.items():
            if not limit or node not in self._nodes.cpus:
                continue
            for _ in range(
                limit - sum(task.may_be_on(node) for task in self._dealt.tasks.values())
            ):
                if not self._can_deal and (queued := self._dealt.queued(self._nodes.open_cpus)):
                    self._recall(queued[-1])
                if not self._can_deal:
                    break
                if self._queue.waiting[0].crashes and self._nodes.open_cpus:
                    break  # it may need a larger node
                self._deal(1, node)
        return sum(1 for task in self._dealt.tasks.values() if task.node)

    @property
    def _can_deal(self) -> bool:
        return self._queue.trials > 0 and self._dealt.cpus < self._most_cpus

    @property
    def _usable_cpus(self) -> int:
        return min(self._nodes.usable_cpus, self._most_cpus)

    @property
    def _unfinished(self) -> int:
        return self._queue.trials + self._dealt.trials

    def _workers(self, batch: Batch | FitBatch, cpus: int) -> int:
        recipe, fanout = batch.configuration.method.recipe, self._orders.fanout
        if isinstance(batch, FitBatch) or batch.configuration.method.learner != "network":
            return 1
        if self._more_will_come and not fanout:  # the sweeps' next rounds will need the CPUs
            return 1
        shares = max(recipe.committee, recipe.search.population if recipe.search.algorithm else 1)
        wanted = fanout or max(1, cpus // self._unfinished)
        # More processes than CPUs only take turns; two still let one CPU exercise the fan-out.
        return min(wanted, max(2, cpus), shares)

    def _deal(self, workers: int, node: str | None, places: int = 1) -> None:
        takers = max(1, places, 2 * self._usable_cpus)
        if self._orders.needs and workers == 1:  # helpers are started anew for each batch
            takers = max(takers, self._demand.takers(self._queue.waiting[0].configuration.id))
        batch = self._queue.take(min(takers, 2 * self._most_cpus))
        self._dealt.start(Task(batch, workers, self._nodes.limits, node))

    def _recall(self, reference: Any) -> None:
        self._queue.add(self._dealt.cancel(reference).batch)

    def _recall_outdated(self) -> None:
        """Queued tasks must not reach a node that has been limited since."""
        for reference in self._dealt.queued(self._nodes.open_cpus):
            if self._dealt.tasks[reference].limits.keys() != self._nodes.limits.keys():
                self._recall(reference)

    def _on_end(self, reference: Any, outcome: Future[Done]) -> None:
        self._events.put(partial(self._settle, reference, outcome))

    def _settle(self, reference: Any, outcome: Future[Done]) -> None:
        if reference not in self._dealt.tasks:  # recalled
            return
        running, task = self._dealt.cpus, self._dealt.remove(reference)
        try:
            done = outcome.result()
        except exceptions.RayError as error:
            if self._is_excused(task, error, running):
                self._queue.add(task.batch)
                self._recall_outdated()
            elif isinstance(error, _LOSSES):
                self._recover(task.batch, error)
            else:
                self._retry(task.batch, error)
        else:
            self._errors_in_a_row = 0
            self._demand.note(task.batch.configuration.id, done.trials, done.seconds)
            self._queue.add(task.batch, done.trials)
            self._news.put(done.results)

    def _is_excused(self, task: Task, error: Exception, running: int) -> bool:
        """Whether it may have failed for a fault of its node's, which is now mended or avoided."""
        self._nodes.survey(PROBE_SECONDS)
        if isinstance(error, exceptions.OutOfMemoryError):
            return self._nodes.relieve(error, task.limits, running)
        if task.node:
            return task.node not in self._nodes.cpus
        return any(task.may_be_on(node) for node, most in self._nodes.limits.items() if not most)

    def _retry(self, batch: Any, error: Exception) -> None:
        """An error outside its trials is not their fault. If it lasts, it stops the study."""
        self._errors_in_a_row += 1
        if self._errors_in_a_row > _MOST_CRASHES * self._usable_cpus:
            cause = f"A worker could not run its trials: {last_line(error)}"
            raise RunStoppedError(f"{cause}\n{RESUMES}") from None
        self._queue.add(batch)

    def _recover(self, batch: Any, error: Exception) -> None:
        """Try a lost batch's trials in halves, until the one that kills its worker is alone."""
        if len(batch.trials) > 1:
            middle = len(batch.trials) // 2
            for half in batch.trials[:middle], batch.trials[middle:]:
                self._queue.add(replace(batch, trials=half))
        elif batch.crashes + 1 < _MOST_CRASHES:
            self._queue.add(replace(batch, crashes=batch.crashes + 1))
        else:
            reason = f"its worker was lost {_MOST_CRASHES} times ({type(error).__name__})"
            self._news.put(pickle.dumps([batch.failure(0, reason)]))
