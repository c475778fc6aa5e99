"""The Ray task that runs a batch of trials."""

import os
import threading
import time
from functools import cache

import ray

from swarmstudy.cluster.fanout import FanOut
from swarmstudy.cluster.shipping import code_digest
from swarmstudy.data.dataset import Dataset
from swarmstudy.execution.batch import Batch
from swarmstudy.execution.result import TrialResult
from swarmstudy.execution.runner import BatchRunner
from swarmstudy.execution.sweep.fits import FitBatch
from swarmstudy.execution.threads import keep_one_thread

# Long enough to repay the start of the batch's helpers.
_FANNED_BATCH_SECONDS = 3.0


def run_batch(
    batch: Batch | FitBatch, data: Dataset, workers: int, forced: bool, code: str
) -> list[TrialResult]:
    """`workers` may share each population; unless `forced`, only where that pays."""
    if code != code_digest():
        raise RuntimeError("the worker imported another copy of swarmstudy than the one sent")
    if workers == 1:
        return _runner().run(batch, data)
    with FanOut(workers, forced) as fan:
        return _runner().run(batch, data, fan.distribute, fan.take_count, _FANNED_BATCH_SECONDS)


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
