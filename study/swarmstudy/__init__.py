"""Fast, fair studies of GA-PSO-initialised BP networks."""

import importlib
from typing import TYPE_CHECKING, Any

from swarmbp import __version__ as __version__

if TYPE_CHECKING:
    from swarmstudy.analysis.results import Results as Results
    from swarmstudy.api import load as load
    from swarmstudy.api import run as run
    from swarmstudy.errors import RunStoppedError as RunStoppedError
    from swarmstudy.errors import UserError as UserError
    from swarmstudy.models.estimators import GAPSOClassifier as GAPSOClassifier
    from swarmstudy.models.estimators import GAPSORegressor as GAPSORegressor
    from swarmstudy.models.model import Model as Model
    from swarmstudy.models.model import load_model as load_model

_HOMES = {
    "api": ("load", "run"),
    "errors": ("RunStoppedError", "UserError"),
    "models.estimators": ("GAPSOClassifier", "GAPSORegressor"),
    "models.model": ("Model", "load_model"),
    "analysis.results": ("Results",),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    """Imported on first use, so that workers and `--help` load only what they need."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"swarmstudy.{module}"), name)
    raise AttributeError(f"module 'swarmstudy' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
