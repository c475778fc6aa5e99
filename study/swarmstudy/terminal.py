"""What a run shows while it works and when it ends."""

from pathlib import Path

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from swarmstudy.errors import printable, printable_lines
from swarmstudy.plan import Plan
from swarmstudy.report.tabulate import MOST_ROWS, summary_table
from swarmstudy.report.verdict import rank_verdict, tally, verdicts
from swarmstudy.report.words import Words
from swarmstudy.results import Results

_MOST_REASONS = 3


class Terminal:
    def __init__(self, quiet: bool = False) -> None:
        # Users' names are text, never markup.
        self.console = Console(markup=False, emoji=False, highlight=False, quiet=quiet)
        if not self.console.is_terminal:
            self.console.width = 200

    def say(self, text: str, end: str = "\n") -> None:
        self.console.print(printable_lines(text), end=end, soft_wrap=True)

    def show_plan(self, plan: Plan, pending: int, folder: Path) -> None:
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
            f" of which {pending:,} would run, into {folder}."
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
            self.say(f"  {count} × {printable(reason)}")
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
