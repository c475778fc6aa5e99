"""What a run shows while it works and when it ends."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

import pandas as pd
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress
from rich.table import Table

from swarmstudy.forecast import Forecast
from swarmstudy.plan import Plan
from swarmstudy.report.tabulate import MOST_ROWS, summary_table
from swarmstudy.report.verdict import rank_verdict, tally, verdicts
from swarmstudy.report.words import Words
from swarmstudy.results import Results
from swarmstudy.trial import Record

_BAR_SECONDS, _LINE_SECONDS = 0.2, 5.0
_MOST_REASONS = 3


class Terminal:
    def __init__(self, quiet: bool = False) -> None:
        # Users' names are text, never markup.
        self.console = Console(markup=False, emoji=False, highlight=False, quiet=quiet)
        if not self.console.is_terminal:
            self.console.width = 200

    def say(self, text: str, end: str = "\n") -> None:
        self.console.print(text, end=end, soft_wrap=True)

    @contextmanager
    def progress(self, pending: dict[str, int]) -> Iterator[Callable[[list[Record]], None]]:
        """Gives a function to call with newly finished trials. `pending` counts them by cell."""
        forecast, live = Forecast(pending), self.console.is_terminal
        bar = Progress(BarColumn(), "{task.description}", console=self.console)
        task = bar.add_task(_progress_line(forecast), total=forecast.total)
        shown = time.monotonic()

        def advance(records: list[Record]) -> None:
            nonlocal shown
            forecast.add(records)
            due = time.monotonic() - shown >= (_BAR_SECONDS if live else _LINE_SECONDS)
            if records and (due or forecast.done == forecast.total):
                shown, line = time.monotonic(), _progress_line(forecast)
                bar.update(task, completed=forecast.done, description=line)
                if not live:
                    self.say(line)

        with bar if live else nullcontext():
            yield advance

    def show_plan(self, plan: Plan, pending: int) -> None:
        manifest = plan.manifest
        rows = [
            (v.method, v.variant, f"{len(manifest.datasets) * manifest.trials_a_cell:,}")
            for v in manifest.variants
        ]
        self._table(
            pd.DataFrame(rows, columns=["method", "variant", "trials"]).head(5 * MOST_ROWS), 2
        )
        self.say(
            f"{len(manifest.datasets)} datasets × {len(rows):,} methods and grid points"
            f" × {manifest.splits} splits × {manifest.seeds} seeds = {manifest.total:,} trials,"
            f" of which {pending:,} would run."
        )

    def show_results(self, results: Results, language: str = "en") -> None:
        words = Words(language)
        for dataset in results.manifest.datasets:
            self.say(f"\n{dataset.name}")
            self._table(*summary_table(results, dataset.name, words, MOST_ROWS, brief=True))
            if len(results.manifest.variants) > MOST_ROWS:
                self.say(words("truncated", count=len(results.manifest.variants)))
            for sentence in verdicts(results, dataset.name, words):
                self.say(sentence)
        for sentence in rank_verdict(results, words):
            self.say(f"\n{sentence}")
        self.say(f"\n{tally(results, words)}")
        for reason, count in results.trials["error"].value_counts().head(_MOST_REASONS).items():
            self.say(f"  {count} × {reason}")
        report = results.folder / "report.html"
        self.say(words("written", path=report if report.exists() else results.folder))

    def _table(self, rows: pd.DataFrame, text_columns: int) -> None:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for at, title in enumerate(rows.columns):
            table.add_column(
                title, justify="left" if at < text_columns else "right", overflow="fold"
            )
        for row in rows.itertuples(index=False):
            table.add_row(*row)
        self.console.print(table)


def _progress_line(forecast: Forecast) -> str:
    seconds = forecast.seconds_left()
    left = "not known yet" if seconds is None else timedelta(seconds=round(seconds))
    return f"{forecast.done:,}/{forecast.total:,} trials, time left {left}"
