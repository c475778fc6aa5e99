"""A way past Ray between two processes of one node: shared memory for genomes, and a pipe.

A Ray call costs both sides a good part of a millisecond, and more with a large array. That is much
beside a generation.
"""

import contextlib
import mmap
import os
import secrets
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Client, Listener
from typing import Any

import numpy as np

_MEMORY_BYTES = 32 << 20
_WAKEFUL_SECONDS = 0.005


def listen(key: bytes) -> Listener:
    """For one caller, who must have the key."""
    # Linux has addresses that are no files, and so leave nothing behind after a kill.
    address = f"\0swarmstudy-{secrets.token_hex(16)}" if sys.platform == "linux" else None
    return Listener(address, authkey=key)


def serve(listener: Listener, answer: Callable[[Any], Any]) -> None:
    """After any error, the caller finds the pipe closed."""
    with listener:
        pipe = listener.accept()
    with pipe, contextlib.suppress(EOFError):
        memory = _mapped(pipe.recv())
        pipe.send(None)
        while True:
            shape, dtype = _receive(pipe)
            pipe.send(answer(np.ndarray(shape, dtype, memory)))


class Shortcut:
    """The caller's end: `send` and `receive` in turn."""

    def __init__(self, address: str, key: bytes) -> None:
        self._pipe = Client(address, authkey=key)
        with tempfile.NamedTemporaryFile() as file:  # its content lives as long as it is mapped
            file.truncate(_MEMORY_BYTES)
            self._memory = mmap.mmap(file.fileno(), 0)
            self._pipe.send(file.name)
            self._pipe.recv()

    def carries(self, items: Any) -> bool:
        return isinstance(items, np.ndarray) and items.nbytes <= _MEMORY_BYTES

    def send(self, array: np.ndarray) -> None:
        np.ndarray(array.shape, array.dtype, self._memory)[:] = array
        self._pipe.send((array.shape, array.dtype.str))

    def receive(self) -> Any:
        return _receive(self._pipe)

    def close(self) -> None:
        self._pipe.close()
        self._memory.close()


def _mapped(path: str) -> mmap.mmap:
    """Windows shares a temporary file only with those who open it as one."""
    with os.fdopen(os.open(path, os.O_RDWR | getattr(os, "O_TEMPORARY", 0)), "r+b") as file:
        return mmap.mmap(file.fileno(), 0)


def _receive(pipe: Any) -> Any:
    """A CPU that goes to sleep is slow to wake, so a short wait is spent awake."""
    drowsy_at = time.perf_counter() + _WAKEFUL_SECONDS
    while not pipe.poll() and time.perf_counter() < drowsy_at:
        pass
    return pipe.recv()
