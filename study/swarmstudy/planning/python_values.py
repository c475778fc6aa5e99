"""A study as Python gives it -> the plain values of a study file."""

import dataclasses
import os
import sys
from typing import Any

import numpy as np
import pandas as pd

from swarmstudy import limits
from swarmstudy.errors import UserError
from swarmstudy.methods.fingerprint import has_no_file
from swarmstudy.methods.overrides import combine
from swarmstudy.methods.plugins import Plugin, capture_class
from swarmstudy.planning.parsing import TOO_DEEP


@dataclasses.dataclass(frozen=True)
class InMemory:
    """What a study was given that no results folder holds. `frames` go by the dataset's name."""

    frames: dict[str, Any] = dataclasses.field(default_factory=dict)
    plugins: dict[str, Plugin] = dataclasses.field(default_factory=dict)


def plain(value: Any, captured: dict[str, Plugin], depth: int = 0) -> Any:
    """A class becomes its import path; one that has no file is put among the `captured`."""
    if depth > limits.NESTING:
        raise UserError(TOO_DEEP)
    if isinstance(value, dict):
        return {
            key: item if key == "frame" else plain(item, captured, depth + 1)
            for key, item in _with_fields(value).items()
        }
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        value = value.tolist()
    if isinstance(value, range) and len(value) > limits.TRIALS:
        raise UserError(f"{value} has more than {limits.TRIALS:,} values.")
    if isinstance(value, list | tuple | range):
        return [plain(item, captured, depth + 1) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return _import_path(value, captured) if isinstance(value, type) else value


def _with_fields(table: dict[Any, Any]) -> dict[Any, Any]:
    """An instance of an optimiser stands for its class and its fields."""
    spelt_out = dict(table)
    for key, value in table.items():
        if isinstance(value, type) or not isinstance(key, str):
            continue
        if key.endswith("algorithm") and dataclasses.is_dataclass(value):
            prefix = key.removesuffix("algorithm")
            names = (field.name for field in dataclasses.fields(value) if field.init)
            fields = {prefix + name: getattr(value, name) for name in names}
            spelt_out = combine(spelt_out | {key: type(value)}, fields)
        elif key == "learner" and hasattr(value, "fit"):
            raise UserError(
                "'learner' must be a class, not an instance; give the rest as 'params'."
            )
    return spelt_out


def _import_path(kind: type, captured: dict[str, Plugin]) -> str:
    if not has_no_file(kind):
        module = kind.__module__.partition("._")[0]  # a private module may move
        if getattr(sys.modules.get(module), kind.__qualname__, None) is not kind:
            module = kind.__module__
        return f"{module}:{kind.__qualname__}"
    plugin = capture_class(kind)
    if captured.setdefault(plugin.path, plugin) != plugin:
        raise UserError(f"Two different classes are called '{kind.__name__}'. Rename one.")
    return plugin.path
