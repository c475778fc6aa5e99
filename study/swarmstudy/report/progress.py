"""The progress of a run, shown by a thread of its own so that it moves during a long trial."""

import contextlib
import math
import threading
import time
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

from swarmstudy.errors import printable
from swarmstudy.execution.result import TrialResult
from swarmstudy.report.tally import Tally

_BAR_SECONDS = 0.2
# A log gets a line this often at first, and less often as the run goes on.
_LINE_SECONDS, _LONGEST_LINE_SECONDS, _LINE_SHARE = 5.0, 60.0, 0.05


class ProgressDisplay:
    """A context manager: a bar on a terminal, and lines elsewhere."""

    def __init__(self, console: Console, tally: Tally) -> None:
        self._console, self._tally = console, tally
        text = TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold"))
        self._bar = Progress(BarColumn(20), text, console=console, auto_refresh=False)
        self._task = self._bar.add_task("")
        self._started = time.monotonic()
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> "ProgressDisplay":
        if self._console.is_terminal:
            self._bar.start()
        self._thread.start()
        return self

    def __exit__(self, stopped: type[BaseException] | None, *_: object) -> None:
        self._closing.set()
        self._thread.join()
        try:
            if not stopped:
                self._show()
        finally:
            if self._console.is_terminal:
                self._bar.stop()

    def add(self, results: list[TrialResult]) -> None:
        with self._lock:
            self._tally.add(results)

    def _tick(self) -> None:
        with contextlib.suppress(OSError):  # output that fails is reported by the main thread
            while not self._closing.wait(self._pause()):
                self._show()

    def _pause(self) -> float:
        if self._console.is_terminal:
            return _BAR_SECONDS
        share = _LINE_SHARE * (time.monotonic() - self._started)
        return min(max(_LINE_SECONDS, share), _LONGEST_LINE_SECONDS)

    def _show(self) -> None:
        with self._lock:
            eta, counts, best = self._tally.eta, self._tally.counts(), self._tally.best
            done, total, seconds_left = eta.done, eta.total, eta.seconds_left()
        elapsed = timedelta(seconds=round(time.monotonic() - self._started))
        line = f"{counts} in {elapsed}"
        if seconds_left is None:
            line += ", time left not known yet"
        elif seconds_left:
            line += f", time left {timedelta(seconds=math.ceil(seconds_left))}"
        if best:
            line += printable(f"; best so far for {best}")
        if self._console.is_terminal:
            self._bar.update(
                self._task, total=total, completed=done, description=line, refresh=True
            )
        else:
            self._console.print(line, soft_wrap=True)
