"""A helper of the fan-out: an actor that keeps a task, with its rows, and does shares of it.

A Ray call costs both sides a good part of a millisecond, which is much beside a generation. So a
helper on the trial's own node gets only a task's first share that way, and the rest through a pipe.
"""

import contextlib
import secrets
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Client, Listener
from typing import Any

import numpy as np
import ray

from swarmstudy.execution.threads import keep_one_thread, limit_accelerate

# The errors by which a helper is lost.
LOST = (ray.exceptions.RayError, OSError, EOFError)


class _Actor:
    task: Callable[[Any], Any]

    def start(self, trials_node: str, key: bytes) -> str | None:
        """The address of its pipe, which takes one caller, who must have the key."""
        keep_one_thread()
        if trials_node != ray.get_runtime_context().get_node_id():
            return None
        # Linux has addresses that are no files, and so leave nothing behind after a kill.
        address = f"\0swarmstudy-{secrets.token_hex(16)}" if sys.platform == "linux" else None
        listener = Listener(address, authkey=key)
        threading.Thread(target=self._serve, args=(listener,), daemon=True).start()
        return str(listener.address if address is None else address)

    def run(self, items: Any, task: Callable[[Any], Any] | None = None) -> Any:
        self.task = task or self.task
        with np.errstate(all="ignore"):
            return self.task(items)

    def _serve(self, listener: Listener) -> None:
        limit_accelerate()
        with listener:
            pipe = listener.accept()
        with pipe, contextlib.suppress(EOFError):  # after any error, the trial finds it closed
            while True:
                pipe.send(self.run(pipe.recv()))


_ACTOR: Any = ray.remote(num_cpus=1)(_Actor)


class Helper:
    """Once `started` is ready: `connect`, and then `send` and `receive` in turn."""

    def __init__(self, nodes: dict[str, str]) -> None:
        """`nodes` is a label selector."""
        self._actor = _ACTOR.options(label_selector=nodes).remote()
        self._key = secrets.token_bytes(32)
        self.started = self._actor.start.remote(ray.get_runtime_context().get_node_id(), self._key)
        self._pipe: Any = None
        self._task: Any = None
        self._awaited: Callable[[], Any] | None = None

    def connect(self) -> None:
        if address := ray.get(self.started):
            self._pipe = Client(address, authkey=self._key)

    def send(self, stored_task: Any, items: Any) -> None:
        if self._awaited:  # the trial's own share raised
            self.receive()
        is_new, self._task = stored_task != self._task, stored_task
        if self._pipe and not is_new:
            self._pipe.send(items)
            self._awaited = self._pipe.recv
        else:
            call = self._actor.run.remote(items, stored_task if is_new else None)
            self._awaited = lambda: ray.get(call)

    def receive(self) -> Any:
        awaited: Any = self._awaited
        self._awaited = None
        return awaited()

    def end(self) -> None:
        if self._pipe:
            self._pipe.close()
        ray.kill(self._actor)
