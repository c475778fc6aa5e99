"""The settings that a user gives, before they are resolved: plain values under dotted keys."""

from typing import Any

from swarmstudy.errors import UserError
from swarmstudy.methods.presets import Settings

# Settings for classes, each with the values that mean something in regression too.
_FOR_CLASSES = {
    "output": ["linear"],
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


def refuse_unused(reasons: dict[str, str]) -> None:
    if key := next(iter(reasons), None):
        raise UserError(f"'{key}' would be ignored, as {reasons[key]}. Remove it.")
