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

import ray
from ray import exceptions

from swarmstudy.cluster.demand import Demand
from swarmstudy.cluster.nodes import PROBE_SECONDS, Needs, Nodes, on_node
from swarmstudy.cluster.shipping import code_digest
from swarmstudy.cluster.worker import Done, Fan, run_batch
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


@dataclass(frozen=True)
class _Task:
    """Without a `node`, it may run on any that has none of the `limits`."""

    batch: Any
    workers: int
    limits: dict[str, int]
    node: str | None

    def may_be_on(self, node: str) -> bool:
        return self.node == node if self.node else node not in self.limits


class Dealer:
    """Any thread may call its public methods. All else happens on a thread of its own."""

    def __init__(self, orders: Orders) -> None:
        self._orders, self._queue, self._demand = orders, BatchQueue(), Demand(time.monotonic())
        self._most_cpus = orders.most_cpus or sys.maxsize
        self._events: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._news: Queue[News] = Queue(_MOST_UNCOLLECTED)
        self._nodes = Nodes(orders.needs, self._news.put)
        # Ray's own retries would repeat a whole batch, and could not tell which trial kills.
        self._run_batch: Any = ray.remote(num_cpus=1, max_retries=0)(run_batch)
        self._tasks: dict[Any, _Task] = {}
        self._dealt_trials = self._dealt_cpus = 0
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
            workers, held = self._workers(self._queue.waiting[0], cpus), self._dealt_cpus - pinned
            # A queued task would take the CPU that a helper needs.
            fans_out = workers > 1 or self._dealt_cpus > len(self._tasks)
            if held + workers > (cpus if fans_out else places) and (held or not places):
                return
            if self._tasks and self._dealt_cpus + workers > self._most_cpus:
                return
            self._deal(workers, None, places)

    def _fill_limited_nodes(self) -> int:
        """Each gets tasks of its own, up to its limit. Returns how many they all have."""
        for node, limit in self._nodes.limits.items():
            if not limit or node not in self._nodes.cpus:
                continue
            for _ in range(limit - sum(task.may_be_on(node) for task in self._tasks.values())):
                if not self._can_deal and (queued := self._queued()):
                    self._recall(queued[-1])
                if not self._can_deal:
                    break
                if self._queue.waiting[0].crashes and self._nodes.open_cpus:
                    break  # it may need a larger node
                self._deal(1, node)
        return sum(1 for task in self._tasks.values() if task.node)

    @property
    def _can_deal(self) -> bool:
        return self._queue.trials > 0 and self._dealt_cpus < self._most_cpus

    @property
    def _usable_cpus(self) -> int:
        return min(self._nodes.usable_cpus, self._most_cpus)

    @property
    def _unfinished(self) -> int:
        return self._queue.trials + self._dealt_trials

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
        limits, function = self._nodes.limits, self._run_batch
        elsewhere = {"ray.io/node-id": f"!in({','.join(limits)})"} if limits else {}
        if node:
            function = function.options(scheduling_strategy=on_node(node))
        elif elsewhere:
            function = function.options(label_selector=elsewhere)
        fan = Fan(workers, self._orders.fanout is not None, elsewhere) if workers > 1 else None
        data = self._orders.datasets[batch.configuration.data_digest]
        reference = function.remote(batch, data, fan, code_digest())
        self._tasks[reference] = _Task(batch, workers, limits, node)
        self._dealt_trials += len(batch.trials)
        self._dealt_cpus += workers
        reference.future().add_done_callback(
            lambda outcome: self._events.put(partial(self._settle, reference, outcome))
        )

    def _remove(self, reference: Any) -> _Task:
        task = self._tasks.pop(reference)
        self._dealt_trials -= len(task.batch.trials)
        self._dealt_cpus -= task.workers
        return task

    def _queued(self) -> list[Any]:
        """Ray starts tasks in order, so these are the ones that likely still wait for a CPU."""
        anywhere = [reference for reference, task in self._tasks.items() if not task.node]
        return anywhere[self._nodes.open_cpus :]

    def _recall(self, reference: Any) -> None:
        ray.cancel(reference, force=True)
        self._queue.add(self._remove(reference).batch)

    def _recall_outdated(self) -> None:
        """Queued tasks must not reach a node that has been limited since."""
        for reference in self._queued():
            if self._tasks[reference].limits.keys() != self._nodes.limits.keys():
                self._recall(reference)

    def _settle(self, reference: Any, outcome: Future[Done]) -> None:
        if reference not in self._tasks:  # recalled
            return
        running, task = self._dealt_cpus, self._remove(reference)
        try:
            done = outcome.result()
        except exceptions.RayError as error:
            if self._is_excused(task, error, running):
                self._queue.add(task.batch)
                self._recall_outdated()
            elif isinstance(error, _LOSSES):
                self._recover(task.batch, error)
            else:
                cause = f"A worker could not run its trials: {last_line(error)}"
                raise RunStoppedError(f"{cause}\n{RESUMES}") from None
        else:
            self._demand.note(task.batch.configuration.id, done.trials, done.seconds)
            self._queue.add(task.batch, done.trials)
            self._news.put(done.results)

    def _is_excused(self, task: _Task, error: Exception, running: int) -> bool:
        """Whether it may have failed for a fault of its node's, which is now mended or avoided."""
        self._nodes.survey(PROBE_SECONDS)
        if isinstance(error, exceptions.OutOfMemoryError):
            return self._nodes.relieve(error, task.limits, running)
        if task.node:
            return task.node not in self._nodes.cpus
        return any(task.may_be_on(node) for node, most in self._nodes.limits.items() if not most)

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
