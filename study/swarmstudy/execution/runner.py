"""Running batches in one process: the user's own, or a worker."""

import time
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile

import numpy as np

from swarmbp.pipeline import seeds_at_once
from swarmbp.workers import ALONE, Workers
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.encoder import Preprocessing
from swarmstudy.data.inner_folds import inner_fold
from swarmstudy.data.splits import Split, make_split
from swarmstudy.execution.batch import Batch
from swarmstudy.execution.machine import this_machine
from swarmstudy.execution.prepared import Prepared, prepare
from swarmstudy.execution.result import TrialResult
from swarmstudy.execution.sweep.fits import FitBatch, run_fit
from swarmstudy.execution.threads import one_thread
from swarmstudy.execution.trial import Configuration, run_trials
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
        batch: Batch | FitBatch,
        data: Dataset,
        workers: Workers = ALONE,
        seconds: float = _BATCH_SECONDS,
    ) -> list[TrialResult]:
        """Results of the batch's first trials, one at least."""
        results: list[TrialResult] = []
        deadline = time.monotonic() + seconds
        while (number := len(results)) < len(batch.trials):
            try:
                if isinstance(batch, FitBatch):
                    finished = [self._fit(batch, number, data)]
                else:
                    finished = self._trials(batch, number, data, workers)
            except PluginError as error:
                finished = [batch.failure(number, str(error))]
            except (Exception, SystemExit) as error:  # an estimator may call sys.exit
                finished = [batch.failure(number, f"{type(error).__name__}: {error}")]
            used = workers.take_count()
            for result in finished:
                result.node, result.workers, result.machine = self.node, used, this_machine()
            results += finished
            if time.monotonic() > deadline:
                break
        return results

    def _trials(
        self, batch: Batch, number: int, data: Dataset, workers: Workers
    ) -> list[TrialResult]:
        """That trial, stacked with the next seeds of its split where that saves time."""
        configuration, split = batch.configuration, int(batch.trials[number, 0])
        which = configuration.split_spec, configuration.root_seed, split
        method, digest = configuration.method, configuration.data_digest
        prepared = self._prepare(data, digest, make_split, which, method.preprocessing)
        stacks = method.learner == "network" and not method.plugins
        most = seeds_at_once(method.recipe, prepared.problem) if stacks else 1
        following = batch.trials[number : number + most].tolist()
        seeds = [seed for _, seed in takewhile(lambda trial: trial[0] == split, following)]
        with np.errstate(all="ignore"):
            if len(seeds) > 1:
                with suppress(Exception):  # one seed's failure must not become its neighbours'
                    return run_trials(configuration, split, seeds, data, prepared, workers)
            return run_trials(configuration, split, seeds[:1], data, prepared, workers)

    def _fit(self, batch: FitBatch, number: int, data: Dataset) -> TrialResult:
        configuration, fit = batch.configuration, batch.trials[number]
        outer = configuration.split_spec, configuration.root_seed, batch.outer_split
        which, preprocessing = (*outer, fit.fold, fit.method.validates), fit.method.preprocessing
        prepared = self._prepare(data, configuration.data_digest, inner_fold, which, preprocessing)
        with np.errstate(all="ignore"):
            return run_fit(batch, number, prepared)

    def _prepare(
        self,
        data: Dataset,
        digest: str,
        splitter: Callable[..., Split],
        which: tuple[object, ...],
        preprocessing: Preprocessing,
    ) -> Prepared:
        if (key := (digest, which, preprocessing)) not in self._prepared:
            if self._bytes > _CACHE_BYTES:
                self._prepared, self._bytes = {}, 0
            self._prepared[key] = prepared = prepare(data, splitter(data, *which), preprocessing)
            self._bytes += 2 * prepared.problem.known.inputs.nbytes + 10_000
        return self._prepared[key]


def sample_trial(configuration: Configuration, data: Dataset) -> TrialResult:
    with one_thread():
        return BatchRunner("sample").run(Batch(configuration, np.zeros((1, 2), int)), data)[0]
