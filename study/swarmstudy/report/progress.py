"""The progress of a run, shown by a thread of its own so that it moves during a long trial."""

import contextlib
import math
import threading
import time
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress

from swarmstudy.execution.result import TrialResult
from swarmstudy.report.eta import Eta

_BAR_SECONDS = 0.2
# A log gets a line this often at first, and less often as the run goes on.
_LINE_SECONDS, _LONGEST_LINE_SECONDS, _LINE_SHARE = 5.0, 60.0, 0.05


class ProgressDisplay:
    """A context manager: a bar on a terminal, and lines elsewhere."""

    def __init__(self, console: Console, pending: dict[str, int]) -> None:
        """`pending` counts the trials to run, by configuration id."""
        self._console, self._eta = console, Eta(pending)
        self._bar = Progress(BarColumn(), "{task.description}", console=console, auto_refresh=False)
        self._task = self._bar.add_task("", total=self._eta.total)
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
            self._eta.add(results)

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
            done, total = self._eta.done, self._eta.total
            seconds_left = self._eta.seconds_left()
        elapsed = timedelta(seconds=round(time.monotonic() - self._started))
        line = f"{done:,}/{total:,} trials in {elapsed}"
        if seconds_left is None:
            line += ", time left not known yet"
        elif seconds_left:
            line += f", time left {timedelta(seconds=math.ceil(seconds_left))}"
        if self._console.is_terminal:
            self._bar.update(self._task, completed=done, description=line, refresh=True)
        else:
            self._console.print(line, soft_wrap=True)
