"""scikit-learn's fitted models as bytes, in skops' format, which runs no code when it is read."""

from typing import Any

import skops.io

from swarmstudy.errors import UserError, listing
from swarmstudy.execution.sklearn_models import Estimators


def to_bytes(estimators: Any) -> bytes:
    if foreign := [m for m in estimators.members if not _is_trusted(_type_name(m))]:
        raise UserError(
            f"Only scikit-learn's own models can be saved, not {_type_name(foreign[0])}. In Python,"
            " `Results.fit` gives a model that predicts all the same."
        )
    content = bytes(skops.io.dumps(estimators.members))
    _further_types(content)  # so that no file is written which would be refused
    return content


def from_bytes(content: bytes, classes: int | None) -> Estimators:
    return Estimators(skops.io.loads(content, trusted=_further_types(content)), classes)


def _further_types(content: bytes) -> list[str]:
    names: list[str] = skops.io.get_untrusted_types(data=content)
    if foreign := [name for name in names if not _is_trusted(name)]:
        raise UserError(f"A model file may not hold {listing(foreign)}.")
    return names


def _is_trusted(name: str) -> bool:
    """Beyond skops' own list, scikit-learn's classes, but none of its functions."""
    return name.startswith("sklearn.") and name.rpartition(".")[2].lstrip("_")[:1].isupper()


def _type_name(member: Any) -> str:
    return f"{type(member).__module__}.{type(member).__name__}"
