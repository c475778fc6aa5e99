"""The Ray task that runs a batch of trials."""

import importlib
import os
import pickle
import threading
import time
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import ray

from swarmstudy.cluster.fanout import FanOut
from swarmstudy.cluster.shipping import code_digest
from swarmstudy.data.dataset import Dataset
from swarmstudy.execution.batch import Batch
from swarmstudy.execution.runner import BatchRunner
from swarmstudy.execution.sweep.fits import FitBatch
from swarmstudy.execution.threads import keep_one_thread
from swarmstudy.methods.method import packages_for

# Long enough to repay the start of the batch's helpers.
_FANNED_BATCH_SECONDS = 3.0


@dataclass(frozen=True)
class Fan:
    """So many `workers` may share a trial; unless `forced`, only where that pays.

    `nodes` is the label selector for its helpers.
    """

    workers: int
    forced: bool
    nodes: dict[str, str]


class Done(NamedTuple):
    """So many of a batch's first `trials`. The dealer passes their `results` on unopened."""

    trials: int
    seconds: float
    results: bytes


def run_batch(batch: Batch | FitBatch, data: Dataset, fan: Fan | None, code: str) -> Done:
    if code != code_digest():
        raise RuntimeError("the worker imported another copy of swarmstudy than the one sent")
    _check_packages(batch)
    started = time.monotonic()
    if fan is None:
        results = _runner().run(batch, data)
    else:
        with FanOut(fan.workers, fan.forced, fan.nodes) as workers:
            results = _runner().run(batch, data, workers, _FANNED_BATCH_SECONDS)
    return Done(len(results), time.monotonic() - started, pickle.dumps(results, protocol=5))


def _check_packages(batch: Batch | FitBatch) -> None:
    """A node that has just joined may lack some. That must fail the task, and not its trials."""
    if int(np.__version__.partition(".")[0]) < 2:
        raise ImportError("NumPy 2 is needed")
    fits = batch.trials if isinstance(batch, FitBatch) else []
    methods = [batch.configuration.method, *(fit.method for fit in fits)]
    for module in packages_for(methods).values():
        if not importlib.import_module(module).__file__:  # an empty folder imports too
            raise ImportError(f"No module named '{module}'")


@cache
def _runner() -> BatchRunner:
    keep_one_thread()
    threading.Thread(target=_end_with_raylet, args=(os.getppid(),), daemon=True).start()
    return BatchRunner(ray.get_runtime_context().get_node_id())


def _end_with_raylet(raylet: int) -> None:
    """Ray lets a worker go on if a subreaper, and not process 1, adopts it."""
    while os.getppid() == raylet:
        time.sleep(1)
    os._exit(1)
