"""A [[methods]] table -> a method, or a sweep of methods, for each point of its grid."""

import math
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from swarmstudy import limits
from swarmstudy.errors import UserError, about
from swarmstudy.methods.labels import axis_texts
from swarmstudy.methods.layers import with_widths
from swarmstudy.methods.method import Method
from swarmstudy.methods.overrides import combine, flatten, refuse_unused
from swarmstudy.methods.plugins import Plugin
from swarmstudy.methods.presets import Settings
from swarmstudy.methods.resolve import resolve
from swarmstudy.methods.sweep import Sweep
from swarmstudy.planning.study_file import MethodTable
from swarmstudy.planning.sweep_table import SWEEP_KEYS, make_sweep, probe_points, read_space


@dataclass(frozen=True)
class Probe:
    """A method with all the `overrides` that make it, and the reasons why some have no effect."""

    overrides: Settings
    method: Method
    unused: dict[str, str]


@dataclass(frozen=True)
class GridPoint:
    """`overrides` are the settings that the table gives at this point, `axes` among them.

    It has one probe; or with a `sweep` many, which between them have every choice and extreme.
    """

    table: MethodTable
    axes: Settings
    label: str
    overrides: Settings
    probes: list[Probe]
    sweep: Sweep | None = None

    @property
    def settings(self) -> Settings:
        """Those that have an effect, and that no sweep varies."""
        if self.sweep is None:
            return self.probes[0].method.settings
        seen: dict[str, list[object]] = {}
        for probe in self.probes:
            for key, value in with_widths(probe.method.settings).items():
                seen.setdefault(key, []).append(value)
        fixed = {key: each[0] for key, each in seen.items() if each.count(each[0]) == len(each)}
        return {key: value for key, value in fixed.items() if key not in self.sweep.space}


def count_points(table: MethodTable) -> int:
    axes = flatten(table.grid)
    for key, values in axes.items():
        if not isinstance(values, list) or not values:
            hint = " A range belongs in 'sweep'." if key.endswith((".low", ".high")) else ""
            raise UserError(f"The grid axis '{key}' must be a list of one or more values.{hint}")
    return math.prod(map(len, axes.values()))


def count_fits(table: MethodTable) -> int:
    """Of one sweep at every grid point. A wrong budget counts nothing, and is refused later."""
    if table.sweep is None:
        return 0
    budgets = table.grid.get("budget") or [(table.model_extra or {}).get("budget", Sweep.budget)]
    total = sum(each for each in budgets if isinstance(each, int) and each <= limits.BUDGET)
    return count_points(table) // len(budgets) * total


def expand(table: MethodTable, folder: Path, captured: dict[str, Plugin]) -> list[GridPoint]:
    """An override may be without effect at some points, but not at all of them."""
    with about(f"Method '{table.title}'"):
        fixed, axes = flatten(table.model_extra or {}), flatten(table.grid)
        given = combine(fixed, axes, "both a value and a grid axis")
        if table.sweep is None:
            refuse_unused({key: "nothing is swept" for key in SWEEP_KEYS if key in given})
        for key, listed in axes.items():
            if any(value in listed[:at] for at, value in enumerate(listed)):
                raise UserError(f"The grid axis '{key}' lists a value twice.")
        names = [[f"{key}={text}" for text in axis_texts(listed)] for key, listed in axes.items()]
        points = []
        for values, parts in zip(product(*axes.values()), product(*names), strict=True):
            point = dict(zip(axes, values, strict=True))
            at_point = _resolved(table, fixed | point, folder, captured)
            points.append(GridPoint(table, point, ", ".join(parts), *at_point))
        unused = [probe.unused for point in points for probe in point.probes]
        refuse_unused({k: why for k, why in unused[0].items() if all(k in each for each in unused)})
    return points


def _resolved(
    table: MethodTable, given: Settings, folder: Path, captured: dict[str, Plugin]
) -> tuple[Settings, list[Probe], Sweep | None]:
    overrides = {key: value for key, value in given.items() if key not in SWEEP_KEYS}
    if table.sweep is None:
        return overrides, [Probe(overrides, *resolve(table.use, overrides, folder, captured))], None
    if not (space := read_space(table.sweep)):
        raise UserError("its 'sweep' names no setting.")
    combine(overrides, space, "both in the sweep and outside it")
    sweep, probes, refused = make_sweep(space, given), [], []
    for point in probe_points(space):
        try:
            resolved = resolve(table.use, overrides | point, folder, captured)
            probes.append(Probe(overrides | point, *resolved))
        except UserError as error:
            refused.append((point, error))
    # Values that only clash with one another lose their race. One that is never allowed is wrong.
    for point, cause in refused:
        if any(all(probe.overrides[k] != value for probe in probes) for k, value in point.items()):
            raise cause
    return overrides, probes, sweep
