"""Which methods differ in nothing but their search, and so show what the search contributes."""

import json
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from swarmbp.recipe import Search
from swarmstudy.analysis.comparisons import compare
from swarmstudy.analysis.summary import ScoreGrids

_BUDGET = tuple(f"search.{field.name}" for field in fields(Search) if field.name != "algorithm")
# Each control's algorithm, with the search settings in which it must agree.
_CONTROLS = {"none": (), "random": _BUDGET}


def compare_with_controls(configurations: pd.DataFrame, scores: ScoreGrids) -> pd.DataFrame:
    """Each search against the same pipeline with no search, and with `random` draws."""
    controls: dict[str, Any] = {}
    searching = []
    for row in configurations.itertuples():
        if (algorithm := row.settings.get("search.algorithm")) in _CONTROLS:
            controls.setdefault(_key(row, algorithm), row)
        elif algorithm:
            searching.append(row)
    pairs, random = [], []
    for row in searching:
        for algorithm in _CONTROLS:
            if control := controls.get(_key(row, algorithm)):
                pairs.append((row, control))
                random.append(algorithm == "random")
    return compare(pairs, scores).assign(random=np.array(random, bool))


def _key(row: Any, control: str) -> str:
    ignored = {key for key in row.settings if key.startswith(("search.", "init"))}
    shared = {k: v for k, v in row.settings.items() if k not in ignored or k in _CONTROLS[control]}
    return json.dumps([row.dataset, control, shared], sort_keys=True)
