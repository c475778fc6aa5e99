"""Keep a cluster's CPUs busy with batches, and deal with the workers that it loses."""

import contextlib
import time
from collections.abc import Generator
from dataclasses import replace
from typing import Any

import ray
from ray import exceptions

from swarmstudy.cluster.connect import connected
from swarmstudy.cluster.driver import Reply, ReplyChannel
from swarmstudy.cluster.nodes import check_nodes
from swarmstudy.cluster.shipping import code_digest
from swarmstudy.cluster.worker import run_batch
from swarmstudy.errors import RESUMES, RunStoppedError, last_line
from swarmstudy.execution.backlog import Backlog, Work
from swarmstudy.execution.batch import Batch
from swarmstudy.execution.result import TrialResult
from swarmstudy.execution.sweep.fits import FitBatch
from swarmstudy.execution.threads import one_thread

_LOSSES = (
    exceptions.WorkerCrashedError,
    exceptions.NodeDiedError,
    exceptions.OutOfMemoryError,
    exceptions.ObjectLostError,
    exceptions.LocalRayletDiedError,
    exceptions.TaskCancelledError,
)
_NO_CPUS = "The cluster has no CPUs; waiting for a worker node to join."
_MOST_CRASHES = 3
_POLL_SECONDS = 0.25
_RECOUNT_SECONDS = 1.0


def run(channel: ReplyChannel, work: Work, cpus: int | None) -> Generator[list[TrialResult]]:
    """Yields finished trials, and an empty list now and then as a sign of life."""
    # Sweeps are judged here, and threads would change the order of their sums.
    with connected(channel, cpus), one_thread():
        if channel.cluster != "local":
            check_nodes(channel, work.needs)
        scheduler = _Scheduler(channel, work, cpus)
        backlog = scheduler.backlog
        try:
            while backlog.trials or backlog.has_sweeps or scheduler.running:
                known = backlog.advance()
                scheduler.fill()
                yield known + scheduler.collect()
        finally:
            if channel.cluster != "local":
                with contextlib.suppress(Exception):  # the connection may be what failed
                    for task in scheduler.running:
                        ray.cancel(task, force=True)


class _Scheduler:
    def __init__(self, channel: ReplyChannel, work: Work, most_cpus: int | None) -> None:
        self.channel, self.fanout, self.most_cpus = channel, work.fanout, most_cpus
        self.backlog = Backlog(work)
        self.stored = {digest: ray.put(data) for digest, data in work.datasets.items()}
        # Ray's own retries would repeat a whole batch, and could not tell which trial kills.
        self.task = ray.remote(num_cpus=1, max_retries=0)(run_batch)
        self.running: dict[Any, tuple[Batch | FitBatch, int]] = {}
        self.cpus, self._recount_at = -1, 0.0

    def fill(self) -> None:
        cpus = max(1, self._count_cpus())
        while self.backlog.trials:
            workers = self._workers(self.backlog.waiting[0], cpus)
            held = [count for _, count in self.running.values()]
            # A few batches more than CPUs hide the round trip and show an autoscaler the demand.
            # But a queued batch would take the CPU that a helper needs, or exceed --cpus.
            capped = self.most_cpus and self.channel.cluster != "local"
            exact = max([workers, *held]) > 1 or capped
            if held and sum(held) + workers > (cpus if exact else 2 * cpus):
                return
            batch = self.backlog.take(2 * cpus)
            data = self.stored[batch.configuration.data_digest]
            task = self.task.remote(batch, data, workers, self.fanout is not None, code_digest())
            self.running[task] = batch, workers

    def collect(self) -> list[TrialResult]:
        results: list[TrialResult] = []
        patience = 0 if self.backlog.can_advance else _POLL_SECONDS
        for task in ray.wait(list(self.running), timeout=patience)[0] if self.running else ():
            batch, _ = self.running.pop(task)
            try:
                results = ray.get(task)
                self.backlog.settle(batch, results)
            except _LOSSES as error:
                results = self._recover(batch, error)
            except exceptions.RayError as error:
                cause = f"A worker could not run its trials: {last_line(error)}"
                raise RunStoppedError(f"{cause}\n{RESUMES}") from None
        return results

    def _count_cpus(self) -> int:
        if time.monotonic() >= self._recount_at:
            self._recount_at = time.monotonic() + _RECOUNT_SECONDS
            cpus = int(ray.cluster_resources().get("CPU", 0))
            if not cpus and self.cpus:
                self.channel.send(Reply.SAY, _NO_CPUS)
            self.cpus = min(cpus, self.most_cpus or cpus)
        return self.cpus

    def _workers(self, batch: Batch | FitBatch, cpus: int) -> int:
        search = batch.configuration.method.recipe.search
        if not search.algorithm or isinstance(batch, FitBatch):
            return 1
        if self.backlog.has_sweeps and not self.fanout:  # their next rounds will need the CPUs
            return 1
        unfinished = self.backlog.trials + sum(len(b.trials) for b, _ in self.running.values())
        wanted = self.fanout or max(1, cpus // unfinished)
        # More processes than CPUs only take turns; two still let one CPU exercise the fan-out.
        return min(wanted, max(2, cpus), search.population)

    def _recover(self, batch: Any, error: Exception) -> list[TrialResult]:
        """Try a lost batch's trials in halves, until the one that kills its worker is alone."""
        if len(batch.trials) > 1:
            middle = len(batch.trials) // 2
            for half in batch.trials[:middle], batch.trials[middle:]:
                self.backlog.give_back(replace(batch, trials=half))
        elif batch.crashes + 1 < _MOST_CRASHES:
            self.backlog.give_back(replace(batch, crashes=batch.crashes + 1))
        else:
            reason = f"its worker was lost {_MOST_CRASHES} times ({type(error).__name__})"
            self.backlog.settle(batch, failures := [batch.failure(0, reason)])
            return failures
        return []
