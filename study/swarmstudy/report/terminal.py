"""What a run shows while it works and when it ends."""

from pathlib import Path

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from swarmstudy.analysis.results import Results
from swarmstudy.errors import printable, printable_lines
from swarmstudy.planning.plan import Plan
from swarmstudy.report.messages import Messages
from swarmstudy.report.notes import design_note
from swarmstudy.report.tabulate import MOST_ROWS, summary_table, target_table
from swarmstudy.report.verdict import rank_verdict, tally, verdicts
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.manifest import Manifest

_MOST_REASONS = 3


class Terminal:
    def __init__(self, quiet: bool = False) -> None:
        # Users' names are text, never markup.
        self.console = Console(markup=False, emoji=False, highlight=False, quiet=quiet)
        if not self.console.is_terminal:
            self.console.width = 200

    def say(self, text: str, end: str = "\n") -> None:
        self.console.print(printable_lines(text), end=end, soft_wrap=True)

    def show_data(self, plan: Plan) -> None:
        for description, entry in zip(plan.descriptions, plan.manifest.datasets, strict=True):
            self.say(f"{description}\n  {design_note(entry, plan.manifest.seeds, Messages('en'))}")

    def show_plan(self, manifest: Manifest, pending: int, folder: Path) -> None:
        trials = f"{manifest.total // len(manifest.variants):,}"
        rows = [(variant.method, variant.variant, trials) for variant in manifest.variants]
        self._table(pd.DataFrame(rows[: 5 * MOST_ROWS], columns=["method", "variant", "trials"]), 2)
        splits = " or ".join(dict.fromkeys(str(each.design.splits) for each in manifest.datasets))
        self.say(
            f"{len(manifest.datasets)} datasets × {len(rows):,} methods and grid points"
            f" × {splits} splits × {manifest.seeds} seeds = {manifest.total:,} trials,"
            f" of which {pending:,} would run, into {folder}."
        )

    def show_results(self, results: Results, language: str) -> None:
        messages = Messages(language)
        for dataset in results.manifest.datasets:
            self.say(f"\n{dataset.name}")
            self._table(*summary_table(results, dataset.name, messages, MOST_ROWS, brief=True))
            if len(results.manifest.variants) > MOST_ROWS:
                self.say(messages("truncated", count=len(results.manifest.variants)))
            if len((targets := target_table(results, dataset.name, messages, MOST_ROWS)).rows):
                self.say("")
                self._table(*targets)
            for sentence in verdicts(results, dataset.name, messages):
                self.say(sentence)
        for sentence in rank_verdict(results, messages):
            self.say(f"\n{sentence}")
        self.say(f"\n{tally(results, messages)}")
        for reason, count in results.trials["error"].value_counts().head(_MOST_REASONS).items():
            self.say(f"  {count} × {printable(reason)}")
        self.say(messages("written", path=ResultsFolder(results.folder).to_look_at()))

    def _table(self, rows: pd.DataFrame, names: int) -> None:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for at, title in enumerate(rows.columns):
            table.add_column(title, justify="left" if at < names else "right", overflow="fold")
        for row in rows.itertuples(index=False):
            table.add_row(*row)
        self.console.print(table)
