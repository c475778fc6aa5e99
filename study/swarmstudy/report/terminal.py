"""What a run shows while it works and when it ends."""

import io
from typing import TextIO

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from swarmstudy.analysis.results import Results
from swarmstudy.errors import printable, printable_lines
from swarmstudy.execution.backlog import Work
from swarmstudy.messages import Messages
from swarmstudy.planning.estimate import estimate
from swarmstudy.planning.plan import Plan
from swarmstudy.report import plan_text
from swarmstudy.report.notes import design_note
from swarmstudy.report.tabulate import MOST_ROWS, summary_table, target_table
from swarmstudy.report.verdict import rank_verdict, tally, verdicts
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.location import Location

_MOST_REASONS = 3


class Terminal:
    def __init__(self, quiet: bool = False, file: TextIO | None = None) -> None:
        # Users' names are text, never markup.
        self.console = Console(markup=False, emoji=False, highlight=False, quiet=quiet)
        if file:
            self.console = Console(
                markup=False,
                emoji=False,
                highlight=False,
                file=file,
                force_jupyter=False,
                color_system=None,
            )
        if not self.console.is_terminal:
            self.console.width = 200
        # A script's output keeps its encoding, which on Windows may lack Chinese.
        if not quiet and isinstance(self.console.file, io.TextIOWrapper):
            self.console.file.reconfigure(errors="backslashreplace")

    def say(self, text: str, end: str = "\n") -> None:
        self.console.print(printable_lines(text), end=end, soft_wrap=True)

    def show_data(self, plan: Plan) -> None:
        for description, entry in zip(plan.descriptions, plan.manifest.datasets, strict=True):
            self.say(f"{description}\n  {design_note(entry, plan.manifest.seeds, Messages('en'))}")

    def show_plan(self, plan: Plan, work: Work, folder: Location, cpus: int) -> None:
        self._table(*plan_text.plan_table(plan.manifest))
        self.say(plan_text.plan_sentences(plan.manifest, work, folder))
        if costs := estimate(plan, work):
            self.say("")
            self._table(*plan_text.cost_table(costs))
            self.say(plan_text.cost_sentences(costs, cpus, plan.manifest.store_models))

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
        if word_file := (folder := ResultsFolder(results.folder)).word_file():
            self.say(messages("with_word", path=word_file))
        self.say(messages("written", path=folder.to_look_at()))

    def _table(self, rows: pd.DataFrame, names: int) -> None:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for at, title in enumerate(rows.columns):
            table.add_column(title, justify="left" if at < names else "right", overflow="fold")
        for row in rows.itertuples(index=False):
            table.add_row(*row)
        self.console.print(table)
