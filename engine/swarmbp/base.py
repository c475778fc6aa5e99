"""Array aliases, and the way that a setting declares its range."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
# Settings that have no effect: a study file's key, or a pattern of keys, with the reason.
Unused = Iterator[tuple[str, str]]


class Limits:
    """Annotates a number with the bounds (`gt`, `ge`, `lt`, `le`) that study files are held to."""

    def __init__(self, **bounds: float) -> None:
        self.bounds = bounds

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return handler(source) | self.bounds


Share = Annotated[float, Limits(ge=0, le=1)]


def even_slices(count: int, most: int) -> list[slice]:
    """Cut `range(count)` into the fewest near-equal slices of at most `most` items."""
    pieces = -(-count // most)
    return [slice(count * i // pieces, count * (i + 1) // pieces) for i in range(pieces)]
