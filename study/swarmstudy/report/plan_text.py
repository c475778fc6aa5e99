"""What --dry-run says: the plan, and what it will cost."""

import math
from datetime import timedelta

import pandas as pd
from rich.filesize import decimal

from swarmstudy.execution.backlog import Work
from swarmstudy.planning.estimate import PATIENCE, Cost
from swarmstudy.report.tabulate import MOST_ROWS, TextTable
from swarmstudy.store.manifest import Manifest


def plan_table(manifest: Manifest) -> TextTable:
    trials, variants = manifest.total // len(manifest.variants), manifest.variants[: 5 * MOST_ROWS]
    rows = [(variant.method, variant.variant, f"{trials:,}") for variant in variants]
    table = pd.DataFrame(rows, columns=["method", "variant", "trials"])
    if manifest.total_fits:
        table["fits"] = [
            f"{v.sweep.budget * manifest.sweeps:,}" if v.sweep else "" for v in variants
        ]
    return TextTable(table, 2)


def plan_sentences(manifest: Manifest, work: Work, folder: object) -> str:
    splits = " or ".join(dict.fromkeys(str(each.design.splits) for each in manifest.datasets))
    text = (
        f"{len(manifest.datasets)} datasets × {len(manifest.variants):,} methods and grid points"
        f" × {splits} splits × {manifest.seeds} seeds = {manifest.total:,} trials,"
        f" of which {work.trials.total():,} would run, into {folder}."
    )
    if manifest.total_fits:
        text += (
            f"\nA sweep on each split, and one on all rows, add {manifest.total_fits:,} fits,"
            f" of which up to {work.fits.total():,} would run."
        )
    if work.stored_fits:
        text += f" {len(work.stored_fits):,} fits are stored, and any that is asked for is reused."
    return text


def cost_table(costs: dict[str, Cost]) -> TextTable:
    rows = [
        (method, *(("at least " if cost.partial else "") + text for text in _amounts(cost)))
        for method, cost in costs.items()
    ]
    return TextTable(pd.DataFrame(rows, columns=["method", "CPU time", "disk"]), 1)


def cost_sentences(costs: dict[str, Cost], cpus: int, stores_models: bool) -> str:
    seconds, size = (
        sum(getattr(cost, name) for cost in costs.values()) for name in ("seconds", "bytes")
    )
    partial = any(cost.partial for cost in costs.values())
    time, disk = _amounts(Cost(seconds / cpus, size))
    text = (
        f"Estimate, from sample trials on this machine: {'at least' if partial else 'about'} {time}"
        f" of computing time on {cpus} CPU{'s' if cpus > 1 else ''}, and {disk} of disk;"
        " the tables and the report add a few MB."
    )
    if stores_models:
        text += " `store_models = false` leaves the models out."
    if partial:
        text += f"\nSome methods failed, or could not be timed within {PATIENCE} s."
    return text


def _amounts(cost: Cost) -> tuple[str, str]:
    return str(timedelta(seconds=math.ceil(cost.seconds))), decimal(int(cost.bytes))
