"""Which methods differ in nothing but their search, and so show what the search contributes."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any

import numpy as np

from swarmbp.recipe import Search
from swarmstudy.execution.metrics import METRICS

_BUDGET = tuple(f"search.{field.name}" for field in fields(Search) if field.name != "algorithm")
# Each control's algorithm, with the search settings in which it must agree.
_CONTROLS = {"none": (), "random": _BUDGET}


def control_pairs(best: Iterable[Any], points: list[Any]) -> Iterator[tuple[Any, Any]]:
    """Each search among `best` with the same pipeline without a search, and with random draws.

    All are rows of one dataset's summarised configurations. Of several controls, the best counts.
    """
    for ours in best:
        if ours.settings.get("search.algorithm") in (None, *_CONTROLS):
            continue
        for control in _CONTROLS:
            wanted = _shared(ours, control)
            candidates = (p for p in points if p.settings.get("search.algorithm") == control)
            if matches := [point for point in candidates if _shared(point, control) == wanted]:
                yield ours, max(matches, key=_merit)


def _shared(point: Any, control: str) -> dict[str, Any]:
    return {
        key: value
        for key, value in point.settings.items()
        if key in _CONTROLS[control] or not key.startswith(("search.", "init"))
    }


def _merit(point: Any) -> float:
    return float(np.nan_to_num(METRICS[point.metric].sign * point.mean, nan=-np.inf))
