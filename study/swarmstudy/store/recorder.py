"""Takes finished trials and has them on disk within about a second, whatever else is running."""

import threading
import time
from queue import Full, Queue

from swarmstudy.execution.result import TrialResult
from swarmstudy.files import PATIENCE, HeldError
from swarmstudy.store import layout, parts, schema, tables
from swarmstudy.store.bucket_lock import BusyError
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.ledger import OUTDATED
from swarmstudy.store.manifest import Manifest

_FLUSH_SECONDS = 1.0
_MOST_BATCHES = 2000
# trials.parquet is kept fresh with at most this share of the run's time.
_REFRESH_SHARE = 0.01


class Recorder:
    """A context manager. An error in writing is raised by the next `add`, or on leaving."""

    def __init__(self, folder: ResultsFolder, manifest: Manifest) -> None:
        self.ledger, self.folder, self.manifest = folder.ledger, folder, manifest
        self._has_stored = False
        self._batches: Queue[list[TrialResult]] = Queue(_MOST_BATCHES)
        self._closing = threading.Event()
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._work)

    def __enter__(self) -> "Recorder":
        self._thread.start()
        return self

    def __exit__(self, stopped: type[BaseException] | None, *_: object) -> None:
        self._closing.set()
        self._thread.join()
        if self._error:
            raise self._error
        if stopped:  # no tables will follow, and `report` may have written some meanwhile
            if self._has_stored:
                self._discard_derived()
            self._refresh(PATIENCE)

    def add(self, results: list[TrialResult]) -> None:
        while not self._error:
            try:
                return self._batches.put(results, timeout=_FLUSH_SECONDS)
            except Full:
                continue
        raise self._error

    def _work(self) -> None:
        refresh_at, stale = 0.0, False
        try:
            while not self._closing.wait(_FLUSH_SECONDS):
                stale |= self._flush()
                if stale and (started := time.monotonic()) >= refresh_at:
                    stale = not self._refresh(patience=0)
                    refresh_at = started + (time.monotonic() - started) / _REFRESH_SHARE
            self._flush()
        except Exception as error:
            self._error = error

    def _flush(self) -> bool:
        results = [result for _ in range(self._batches.qsize()) for result in self._batches.get()]
        if results:
            if not self._has_stored:
                self._discard_derived()
                self._has_stored = True
            parts.append(self.folder.path, schema.as_table(results))
        return bool(results)

    def _discard_derived(self) -> None:
        self.ledger.discard(keep=lambda name, state: name == layout.TABLES["trials"])

    def _refresh(self, patience: float) -> bool:
        name, trials = layout.TABLES["trials"], self.folder.read(self.manifest, tables.trials)
        try:
            with self.ledger.turn(patience), self.ledger.writing(name, OUTDATED, patience) as file:
                tables.write(file, trials)
        except (HeldError, BusyError):  # another holds it; the parts have everything
            return False
        return True
