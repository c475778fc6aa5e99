"""The settings that a user gives, before they are resolved: plain values under dotted keys."""

from typing import Any

from swarmstudy.data.dataset import Schema
from swarmstudy.data.encoder import WIDE
from swarmstudy.errors import UserError
from swarmstudy.methods.presets import Settings

# Settings for classes, each with the values that mean something in regression too.
_FOR_CLASSES: dict[str, list[object]] = {
    "output": ["linear"],
    "calibrate": [False],
    "train.loss": ["mse"],
    "search.fitness": ["mse", "sse"],
    "train.smoothing": [],
    "train.class_weights": [],
}


def flatten(table: dict[str, Any], prefix: str = "") -> Settings:
    """Nested tables -> dotted keys."""
    flat: Settings = {}
    for name, value in table.items():
        key = f"{prefix}{name}"
        flat = combine(flat, flatten(value, f"{key}.") if isinstance(value, dict) else {key: value})
    return flat


def combine(first: Settings, second: Settings, how: str = "twice") -> Settings:
    """Both, unless a key is in both: one of its values would be ignored."""
    if repeated := first.keys() & second.keys():
        raise UserError(f"'{min(repeated)}' is given {how}. Remove one.")
    return first | second


def unused_in_regression(overrides: Settings) -> list[str]:
    given = (key for key in _FOR_CLASSES if key in overrides)
    return [key for key in given if overrides[key] not in _FOR_CLASSES[key]]


def unused_on(overrides: Settings, schemas: list[Schema]) -> dict[str, str]:
    """Those for a kind of data that is not there, each with the reason."""
    reasons = {}
    if "differences" in overrides and not any(schema.window for schema in schemas):
        reasons["differences"] = "no series is forecast"
    if overrides.get("components") and all(schema.measured <= WIDE for schema in schemas):
        reasons["components"] = f"no table has over {WIDE:,} measured columns"
    return reasons


def refuse_unused(reasons: dict[str, str]) -> None:
    if key := next(iter(reasons), None):
        raise UserError(f"'{key}' would be ignored, as {reasons[key]}. Remove it.")
