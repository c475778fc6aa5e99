"""A [methods.sweep] table -> a checked sweep."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from swarmbp.search import ALGORITHMS
from swarmbp.search.base import Algorithm
from swarmstudy import limits
from swarmstudy.errors import UserError, unknown
from swarmstudy.methods.overrides import combine
from swarmstudy.methods.plugin_settings import plugin_search
from swarmstudy.methods.plugins import Plugin, capture
from swarmstudy.methods.presets import Settings
from swarmstudy.methods.sweep import Choice, Range, Sweep

# These are given like settings, also on a grid, but belong to the sweep.
SWEEP_KEYS = ("budget", "sampler")
_RANGE_KEYS = ("low", "high", "log")
_FORM = "a list of choices, or a range such as { low = 1, high = 9 }"
_LEAST_PROBES, _PROBES_A_CHOICE = 32, 4


def read_space(table: dict[str, Any], prefix: str = "") -> dict[str, Range | Choice]:
    """In the order of the keys' names, so that the order of the lines decides nothing."""
    space: dict[str, Range | Choice] = {}
    for name, value in table.items():
        key = f"{prefix}{name}"
        if key in SWEEP_KEYS:
            raise UserError(f"'{key}' belongs to the method. Move it above [methods.sweep].")
        if isinstance(value, list):
            space = combine(space, {key: _choice(key, value)})
        elif isinstance(value, dict) and value.keys() & set(_RANGE_KEYS):
            space = combine(space, {key: _range(key, value)})
        elif isinstance(value, dict) and any(isinstance(v, list | dict) for v in value.values()):
            space = combine(space, read_space(value, f"{key}."))
        else:
            raise UserError(f"In the sweep, '{key}' must be {_FORM}; it is {value!r}.")
    return dict(sorted(space.items()))


def make_sweep(space: dict[str, Range | Choice], given: Settings) -> Sweep:
    budget, sampler = given.get("budget", Sweep.budget), given.get("sampler", Sweep.sampler)
    if type(budget) is not int or not 2 <= budget <= limits.BUDGET:
        raise UserError(
            f"'budget' must be a whole number from 2 to {limits.BUDGET:,}; it is {budget!r}."
        )
    if not isinstance(sampler, str) or not (sampler in ("tpe", *ALGORITHMS) or ":" in sampler):
        raise unknown("sampler", str(sampler), ["tpe", *ALGORITHMS, "module:Class"])
    return Sweep(space, budget, sampler)


def sampler_algorithm(sampler: str, folder: Path, captured: dict[str, Plugin]) -> Algorithm | None:
    """None for the two samplers that need no population."""
    if ":" not in sampler:
        return None if sampler in ("tpe", "random") else ALGORITHMS[sampler]()
    if re.match("optuna[.:]", sampler):
        raise UserError('of Optuna\'s samplers there is TPE, which is `sampler = "tpe"`.')
    if sampler not in captured:
        captured[sampler] = capture(sampler, folder)
    return plugin_search(captured[sampler], {})


def probe_points(space: dict[str, Range | Choice]) -> list[Settings]:
    """Mixtures of every choice and both ends of every range. The first two: all lows, all highs."""
    most = max(len(values.landmarks) for values in space.values())
    rng, columns = np.random.default_rng(0), []
    for values in space.values():
        turns = rng.permutation(max(_LEAST_PROBES, _PROBES_A_CHOICE * most)).tolist()
        columns.append([values.landmarks[turn % len(values.landmarks)] for turn in [0, -1, *turns]])
    unique = {repr(values): values for values in zip(*columns, strict=True)}
    return [dict(zip(space, values, strict=True)) for values in unique.values()]


def with_whole_numbers(sweep: Sweep, takes: Callable[[str, float], bool]) -> Sweep:
    """`takes` says whether a setting is one of fractions, and allows this one."""
    space = dict(sweep.space)
    for key, values in space.items():
        if isinstance(values, Range) and type(values.low) is type(values.high) is int:
            space[key] = replace(values, whole=not takes(key, values.high - 0.5))
    return replace(sweep, space=space)


def _choice(key: str, values: list[Any]) -> Choice:
    if len(values) < 2 or len(values) > limits.CHOICES:
        raise UserError(f"In the sweep, '{key}' must list 2 to {limits.CHOICES:,} choices.")
    if any(value in values[:at] for at, value in enumerate(values)):
        raise UserError(f"In the sweep, '{key}' lists a value twice.")
    return Choice(tuple(values))


def _range(key: str, table: dict[str, Any]) -> Range:
    if strange := table.keys() - set(_RANGE_KEYS):
        raise unknown(f"key in the range of '{key}':", str(min(strange)), _RANGE_KEYS)
    low, high, log = table.get("low"), table.get("high"), table.get("log", False)
    ends: list[Any] = [low, high]
    if not all(type(end) in (int, float) for end in ends) or not isinstance(log, bool):
        raise UserError(
            f"The range of '{key}' needs the numbers 'low' and 'high'; 'log' is true or false."
        )
    if not 0 < ends[1] - ends[0] < math.inf:
        raise UserError(f"The range of '{key}' must be finite, with 'low' below 'high'.")
    if log and ends[0] <= 0:
        raise UserError(f"The range of '{key}' has 'log', so 'low' must be above 0.")
    return Range(ends[0], ends[1], log)
