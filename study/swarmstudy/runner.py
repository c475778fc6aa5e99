"""Carry out a plan: compute the trials that are not stored yet, then derive the tables."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import numpy as np

from swarmstudy.batch import Batch, Work, run_serial
from swarmstudy.cluster import link
from swarmstudy.errors import RunStoppedError
from swarmstudy.plan import Plan
from swarmstudy.progress import ProgressDisplay
from swarmstudy.publish import publish
from swarmstudy.request import Request
from swarmstudy.results import Results
from swarmstudy.store.folder import claim, leave_study_file, write_manifest
from swarmstudy.store.ledger import Ledger
from swarmstudy.store.parts import Index
from swarmstudy.store.recorder import Recorder
from swarmstudy.terminal import Terminal
from swarmstudy.trial import Record


def execute(
    request: Request, cluster: str, cpus: int | None, terminal: Terminal, language: str | None
) -> Results:
    """`language` is the report's; None skips it."""
    plan, folder, ledger = request.plan, request.out, Ledger(request.out, terminal.say)
    try:
        with claim(ledger, request.source, request.inputs):
            write_manifest(ledger, plan.manifest)
            if request.study_file:
                _leave_study_file(ledger, request.study_file)
            work = pending_work(plan, folder)
            if work.batches:
                _compute(plan, work, ledger, cluster, cpus, terminal)
            else:
                terminal.say(f"All {plan.manifest.total:,} trials are already stored.")
            return publish(ledger, plan.manifest, language)
    except KeyboardInterrupt:
        terminal.say("Finished trials are stored; the same command resumes.")
        raise
    except OSError as error:
        raise RunStoppedError(
            f"Cannot write {error.filename or folder}: {error.strerror or error}. What was stored"
            " is intact; mend this and run the same command to resume."
        ) from error


def pending_work(plan: Plan, folder: Path) -> Work:
    """Trials that are not stored, or that failed."""
    index = Index(folder, plan.manifest)
    batches = [
        Batch(
            plan.cells[cell], np.column_stack(np.divmod(np.flatnonzero(~ok), plan.manifest.seeds))
        )
        for cell, ok in zip(index.ids, index.ok, strict=True)
        if not ok.all()
    ]
    needed = {batch.cell.data_digest for batch in batches}
    return Work(batches, {digest: plan.datasets[digest] for digest in needed}, plan.fanout)


def _leave_study_file(ledger: Ledger, text: str) -> None:
    try:
        ledger.say(f"The study, to edit and run again: {leave_study_file(ledger, text.encode())}")
    except UnicodeEncodeError:
        ledger.say("No study file is left to edit: the data's path is not UTF-8, as TOML needs.")


def _compute(
    plan: Plan, work: Work, ledger: Ledger, cluster: str, cpus: int | None, terminal: Terminal
) -> None:
    pending = {batch.cell.id: len(batch.trials) for batch in work.batches}
    count = sum(pending.values())
    terminal.say(
        f"Running {count:,} of {plan.manifest.total:,} trials ({cluster}) into {ledger.folder}"
    )
    finished: Generator[list[Record]] = run_serial(work)
    if cluster != "serial":
        finished = link.call(cluster, "run", {"work": work, "cpus": cpus}, terminal.say)
    # The workers are stopped first, as the recorder's last writing may take a while.
    with (
        Recorder(ledger, plan.manifest) as recorder,
        closing(finished),
        ProgressDisplay(terminal.console, pending) as progress,
    ):
        for records in finished:
            recorder.add(records)
            progress.add(records)
