"""The kinds of machine that a study's trials ran on."""

import pandas as pd

from swarmstudy.execution.machine import ROUNDING
from swarmstudy.execution.result import Status


def machine_kinds(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each kind that may round in its own way, with its `cpus` and its `trials`.

    The commonest comes first. Trials that were stored without their kind are left out.
    """
    scored = trials.loc[trials["status"] == Status.OK, ["cpu", *ROUNDING]]
    kinds = scored.groupby(ROUNDING)["cpu"].agg(cpus="unique", trials="size")
    return kinds.sort_values("trials", ascending=False, kind="stable").reset_index()
