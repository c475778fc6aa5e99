"""Running batches in one process: the user's own, or a worker."""

import time
from collections.abc import Callable, Generator
from contextlib import nullcontext

import numpy as np
from threadpoolctl import threadpool_limits

from swarmbp.pipeline import Distributor
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.splits import make_split
from swarmstudy.execution.batch import Backlog, Batch, Work
from swarmstudy.execution.result import TrialResult
from swarmstudy.execution.trial import Configuration, Prepared, prepare, run_trial
from swarmstudy.methods.plugin_search import PluginError

# A batch returns after this long, handing back what it has not begun. No cost needs guessing.
_BATCH_SECONDS = 0.5
_CACHE_BYTES = 128 << 20


class BatchRunner:
    """Keeps the splits that it has encoded."""

    def __init__(self, node: str) -> None:
        self.node = node
        self._prepared: dict[object, Prepared] = {}
        self._bytes = 0

    def run(
        self,
        batch: Batch,
        data: Dataset,
        distribute: Distributor = nullcontext,
        workers_used: Callable[[], int] = lambda: 1,
        seconds: float = _BATCH_SECONDS,
    ) -> list[TrialResult]:
        """Results of the batch's first trials, one at least."""
        results, deadline = [], time.monotonic() + seconds
        for number, (split, seed) in enumerate(batch.trials.tolist()):
            try:
                prepared = self._prepare(batch.configuration, data, split)
                with np.errstate(all="ignore"):
                    result = run_trial(batch.configuration, split, seed, prepared, distribute)
            except PluginError as error:
                result = batch.failure(number, str(error))
            except Exception as error:
                result = batch.failure(number, f"{type(error).__name__}: {error}")
            result.node, result.workers = self.node, workers_used()
            results.append(result)
            if time.monotonic() > deadline:
                break
        return results

    def _prepare(self, configuration: Configuration, data: Dataset, split: int) -> Prepared:
        spec, root_seed = configuration.split_spec, configuration.root_seed
        preprocessing = configuration.method.preprocessing
        key = (configuration.data_digest, spec, root_seed, split, preprocessing)
        if key not in self._prepared:
            if self._bytes > _CACHE_BYTES:
                self._prepared, self._bytes = {}, 0
            prepared = prepare(data, make_split(data, spec, root_seed, split), preprocessing)
            self._prepared[key] = prepared
            self._bytes += 2 * prepared.problem.known.inputs.nbytes + 10_000
        return self._prepared[key]


def run_serial(work: Work) -> Generator[list[TrialResult]]:
    backlog, runner = Backlog(work), BatchRunner("serial")
    with threadpool_limits(1):  # threads would change the order of sums, and so the scores
        while backlog.trials:
            batch = backlog.take(1)
            results = runner.run(batch, work.datasets[batch.configuration.data_digest])
            backlog.give_back(batch, len(results))
            yield results
