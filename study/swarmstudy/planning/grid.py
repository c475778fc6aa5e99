"""A [[methods]] table -> a method for each point of its grid."""

import math
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from swarmstudy.errors import UserError, about
from swarmstudy.methods.method import Method
from swarmstudy.methods.overrides import combine, flatten, refuse_unused
from swarmstudy.methods.plugins import Plugin
from swarmstudy.methods.presets import Settings
from swarmstudy.methods.resolve import resolve
from swarmstudy.planning.study_file import MethodTable


@dataclass(frozen=True)
class GridPoint:
    """`overrides` are all that the table gives at this point, `axes` among them."""

    table: MethodTable
    axes: Settings
    overrides: Settings
    method: Method


def count_points(table: MethodTable) -> int:
    axes = flatten(table.grid)
    for key, values in axes.items():
        if not isinstance(values, list) or not values:
            raise UserError(f"The grid axis '{key}' must be a list of one or more values.")
    return math.prod(map(len, axes.values()))


def expand(table: MethodTable, folder: Path, captured: dict[str, Plugin]) -> list[GridPoint]:
    """An override may be without effect at some points, but not at all of them."""
    with about(f"Method '{table.title}'"):
        fixed, axes = flatten(table.model_extra or {}), flatten(table.grid)
        combine(fixed, axes, "both a value and a grid axis")
        points, unused = [], []
        for values in product(*axes.values()):
            point = dict(zip(axes, values, strict=True))
            method, reasons = resolve(table.use, fixed | point, folder, captured)
            points.append(GridPoint(table, point, fixed | point, method))
            unused.append(reasons)
        for key, listed in axes.items():
            if any(value in listed[:at] for at, value in enumerate(listed)):
                raise UserError(f"The grid axis '{key}' lists a value twice.")
        refuse_unused({k: why for k, why in unused[0].items() if all(k in each for each in unused)})
    return points
