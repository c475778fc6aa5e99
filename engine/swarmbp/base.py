"""Array aliases, and the way a setting declares its range."""

from dataclasses import field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Value = TypeVar("Value")


def setting(default: Value, **limits: float) -> Value:
    """A dataclass field with limits (`gt`, `ge`, `lt`, `le`) that study files are held to."""
    return field(default=default, metadata=limits)


def even_slices(count: int, most: int) -> list[slice]:
    """Cut `range(count)` into the fewest near-equal slices of at most `most` items."""
    pieces = -(-count // most)
    return [slice(count * i // pieces, count * (i + 1) // pieces) for i in range(pieces)]
