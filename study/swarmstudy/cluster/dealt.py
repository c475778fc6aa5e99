"""The batches that Ray has been given, as tasks, and where each may run."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import ray

from swarmstudy.cluster.nodes import on_node
from swarmstudy.cluster.shipping import code_digest
from swarmstudy.cluster.worker import Done, Fan, run_batch


@dataclass(frozen=True)
class Task:
    """Without a `node`, it may run on any that has none of the `limits`."""

    batch: Any
    workers: int
    limits: dict[str, int]
    node: str | None

    def may_be_on(self, node: str) -> bool:
        return self.node == node if self.node else node not in self.limits


class Dealt:
    """`tasks` are by reference, oldest first. They hold so many `trials`, and want so many `cpus`.

    `on_end` is called on a thread of Ray's.
    """

    def __init__(
        self, datasets: dict[str, Any], forced: bool, on_end: Callable[[Any, Future[Done]], None]
    ) -> None:
        self._datasets, self._forced, self._on_end = datasets, forced, on_end
        # Ray's own retries would repeat a whole batch, and could not tell which trial kills.
        self._run_batch: Any = ray.remote(num_cpus=1, max_retries=0)(run_batch)
        self.tasks: dict[Any, Task] = {}
        self.trials = self.cpus = 0

    def start(self, task: Task) -> None:
        function = self._run_batch
        elsewhere = {"ray.io/node-id": f"!in({','.join(task.limits)})"} if task.limits else {}
        if task.node:
            function = function.options(scheduling_strategy=on_node(task.node))
        elif elsewhere:
            function = function.options(label_selector=elsewhere)
        fan = Fan(task.workers, self._forced, elsewhere) if task.workers > 1 else None
        data = self._datasets[task.batch.configuration.data_digest]
        reference = function.remote(task.batch, data, fan, code_digest())
        self.tasks[reference] = task
        self.trials += len(task.batch.trials)
        self.cpus += task.workers
        reference.future().add_done_callback(lambda outcome: self._on_end(reference, outcome))

    def remove(self, reference: Any) -> Task:
        task = self.tasks.pop(reference)
        self.trials -= len(task.batch.trials)
        self.cpus -= task.workers
        return task

    def cancel(self, reference: Any) -> Task:
        # A gentle cancel raises KeyboardInterrupt, which some estimators take for "stop training".
        ray.cancel(reference, force=True)
        return self.remove(reference)

    def queued(self, cpus: int) -> list[Any]:
        """Ray starts tasks in order, so these likely still wait for one of so many CPUs."""
        return [reference for reference, task in self.tasks.items() if not task.node][cpus:]
