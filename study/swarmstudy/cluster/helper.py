"""A helper of the fan-out: an actor that keeps a task, with its rows, and does shares of it.

On the trial's own node it gets only a task's first share through Ray, and the rest by a shortcut.
"""

import os
import secrets
import threading
from collections.abc import Callable
from multiprocessing.connection import Listener
from typing import Any

import numpy as np
import ray

import swarmbp.pipeline  # noqa: F401 (part of starting, so that no trial waits for it)
from swarmstudy.cluster import shortcut
from swarmstudy.execution.machine import Machine, this_machine
from swarmstudy.execution.threads import keep_one_thread, limit_accelerate

# The errors by which a helper is lost.
LOST = (ray.exceptions.RayError, OSError, EOFError)


class _HelperActor:
    task: Callable[[Any], Any]

    def start(self, trials_node: str, trials_machine: Machine, key: bytes) -> str | None:
        """The address of its shortcut."""
        keep_one_thread()
        if not this_machine().rounds_like(trials_machine):
            raise RuntimeError("a helper on this kind of machine would change the scores")
        if trials_node != ray.get_runtime_context().get_node_id():
            return None
        address: Any = (listener := shortcut.listen(key)).address
        threading.Thread(target=self._serve, args=(listener,), daemon=True).start()
        return os.fsdecode(address)

    def run(self, items: Any, task: Callable[[Any], Any] | None = None) -> Any:
        self.task = task or self.task
        with np.errstate(all="ignore"):
            return self.task(items)

    def _serve(self, listener: Listener) -> None:
        limit_accelerate()
        shortcut.serve(listener, self.run)


_ACTOR: Any = ray.remote(num_cpus=1)(_HelperActor)


class Helper:
    """Once `started` is ready: `connect`, and then `send` and `receive` in turn."""

    def __init__(self, nodes: dict[str, str]) -> None:
        """`nodes` is a label selector."""
        self._actor = _ACTOR.options(label_selector=nodes).remote()
        self._key = secrets.token_bytes(32)
        node = ray.get_runtime_context().get_node_id()
        self.started = self._actor.start.remote(node, this_machine(), self._key)
        self._shortcut: shortcut.Shortcut | None = None
        self._task: Any = None
        self._awaited: Callable[[], Any] | None = None

    def connect(self) -> None:
        if address := ray.get(self.started):
            self._shortcut = shortcut.Shortcut(address, self._key)

    def send(self, stored_task: Any, items: Any) -> None:
        if self._awaited:  # the trial's own share raised
            self.receive()
        is_new, self._task = stored_task != self._task, stored_task
        if self._shortcut and not is_new and self._shortcut.carries(items):
            self._shortcut.send(items)
            self._awaited = self._shortcut.receive
        else:
            call = self._actor.run.remote(items, stored_task if is_new else None)
            self._awaited = lambda: ray.get(call)

    def receive(self) -> Any:
        awaited: Any = self._awaited
        self._awaited = None
        return awaited()

    def end(self) -> None:
        ray.kill(self._actor)
        if self._shortcut:
            self._shortcut.close()
