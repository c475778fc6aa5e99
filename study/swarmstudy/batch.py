"""Trials in batches: the queue that deals them out, and the running of one batch."""

import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from swarmbp.base import Integers
from swarmbp.pipeline import Panel
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.splits import make_split
from swarmstudy.errors import printable
from swarmstudy.plugin_search import PluginError
from swarmstudy.trial import Cell, Prepared, Record, prepare, run_trial, trial_seed

# A batch returns after this long, handing back what it has not begun. No cost needs guessing.
_BATCH_SECONDS = 0.5
_MOST_TRIALS = 2000
_CACHE_BYTES = 128 << 20


@dataclass(frozen=True)
class Batch:
    """Trials of one cell, as rows of (split, seed). `crashes` counts workers lost under it."""

    cell: Cell
    trials: Integers
    crashes: int = 0

    def failure(self, number: int, error: str) -> Record:
        return self.key(number) | {"status": "failed", "error": printable(error)}

    def key(self, number: int) -> Record:
        split, seed = self.trials[number].tolist()
        return {"cell": self.cell.id, "split": split, "seed": seed}


@dataclass(frozen=True)
class Work:
    """All that is left to do. `fanout` is None for automatic."""

    batches: list[Batch]
    datasets: dict[str, Dataset]
    fanout: int | None


class Backlog:
    """Cells take turns, so that an unfinished study already has matched pairs."""

    def __init__(self, batches: list[Batch]) -> None:
        self.waiting = deque(batches)
        self.trials = sum(len(batch.trials) for batch in batches)

    def take(self, takers: int) -> Batch:
        """No more than a fair share, so that no taker idles while another holds a pile."""
        batch = self.waiting.popleft()
        size = max(1, min(_MOST_TRIALS, self.trials // takers))
        self.trials -= len(batch.trials)
        self.give_back(batch, size)
        return replace(batch, trials=batch.trials[:size])

    def give_back(self, batch: Batch, done: int = 0) -> None:
        if len(rest := batch.trials[done:]):
            self.waiting.append(replace(batch, trials=rest))
            self.trials += len(rest)


class Bench:
    """Runs batches in one process, and keeps the splits that it has encoded."""

    def __init__(self, node: str) -> None:
        self.node = node
        self._prepared: dict[object, Prepared] = {}
        self._bytes = 0

    def run(
        self,
        batch: Batch,
        data: Dataset,
        panel: Panel = nullcontext,
        workers_used: Callable[[], int] = lambda: 1,
        seconds: float = _BATCH_SECONDS,
    ) -> list[Record]:
        """Records of the batch's first trials, one at least."""
        cell, records = batch.cell, []
        deadline = time.monotonic() + seconds
        for number, (split, seed) in enumerate(batch.trials.tolist()):
            try:
                prepared = self._prepare(cell, data, split)
                with np.errstate(all="ignore"):
                    record = run_trial(
                        cell, data, prepared, trial_seed(cell.root_seed, split, seed), panel
                    )
                record |= batch.key(number) | {"status": "ok"}
            except PluginError as error:
                record = batch.failure(number, str(error))
            except Exception as error:
                record = batch.failure(number, f"{type(error).__name__}: {error}")
            records.append(record | {"node": self.node, "workers": workers_used()})
            if time.monotonic() > deadline:
                break
        return records

    def _prepare(self, cell: Cell, data: Dataset, split: int) -> Prepared:
        frame = cell.frame
        key = (cell.data_digest, cell.design, cell.root_seed, split, frame.scaling, frame.ramps)
        if key not in self._prepared:
            if self._bytes > _CACHE_BYTES:
                self._prepared, self._bytes = {}, 0
            prepared = prepare(data, make_split(data, cell.design, cell.root_seed, split), frame)
            self._prepared[key] = prepared
            self._bytes += 2 * prepared.problem.known.inputs.nbytes + 10_000
        return self._prepared[key]


def run_serial(work: Work) -> Generator[list[Record]]:
    backlog, bench = Backlog(work.batches), Bench("serial")
    with threadpool_limits(1):  # threads would change the order of sums, and so the scores
        while backlog.trials:
            batch = backlog.take(1)
            records = bench.run(batch, work.datasets[batch.cell.data_digest])
            backlog.give_back(batch, len(records))
            yield records
