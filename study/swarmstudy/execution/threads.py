"""Holds BLAS to one thread. More would change the order of sums, and so the scores.

threadpoolctl does that for every library but Apple's Accelerate, which NumPy uses from macOS 14.
Accelerate has a switch for the calling thread from macOS 15, and before that only a variable.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import threadpool_limits

# Of effect only in a process that has yet to import NumPy.
ACCELERATE_ENVIRONMENT = {"VECLIB_MAXIMUM_THREADS": "1"}
_ACCELERATE = "/System/Library/Frameworks/Accelerate.framework/Accelerate"
_SINGLE_THREADED = 1  # of the enum BLAS_THREADING, in vecLib's thread_api.h


@contextmanager
def one_thread() -> Iterator[None]:
    """A thread that is started within must call `limit_accelerate` itself."""
    accelerate = _accelerate()
    earlier = accelerate.BLASGetThreading() if accelerate else None
    limit_accelerate()
    try:
        with threadpool_limits(1):
            yield
    finally:
        if accelerate:
            accelerate.BLASSetThreading(earlier)


def keep_one_thread() -> None:
    """For good, as in a worker."""
    limit_accelerate()
    threadpool_limits(1)


def limit_accelerate() -> None:
    if accelerate := _accelerate():
        accelerate.BLASSetThreading(_SINGLE_THREADED)


@cache
def _accelerate() -> ctypes.CDLL | None:
    """The library, if it has the switch."""
    library = ctypes.CDLL(_ACCELERATE) if sys.platform == "darwin" else None
    return library if hasattr(library, "BLASSetThreading") else None
