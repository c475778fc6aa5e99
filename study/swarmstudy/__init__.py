"""Fast, fair studies of GA-PSO-initialised BP networks."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from swarmstudy.api import load, run
    from swarmstudy.errors import RunStoppedError, UserError
    from swarmstudy.estimators import GAPSOClassifier, GAPSORegressor
    from swarmstudy.model import Model, load_model
    from swarmstudy.results import Results

__version__ = "0.1.0"
__all__ = [
    "GAPSOClassifier",
    "GAPSORegressor",
    "Model",
    "Results",
    "RunStoppedError",
    "UserError",
    "load",
    "load_model",
    "run",
]

_HOMES = {
    "api": ("load", "run"),
    "errors": ("RunStoppedError", "UserError"),
    "estimators": ("GAPSOClassifier", "GAPSORegressor"),
    "model": ("Model", "load_model"),
    "results": ("Results",),
}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that workers and `--help` load only what they need."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"swarmstudy.{module}"), name)
    raise AttributeError(f"module 'swarmstudy' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
