"""The driver process: it takes one request on its input, and answers on its output."""

import contextlib
import importlib
import os
import pickle
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from swarmstudy.errors import RunStoppedError, UserError

_ACTIONS = {"run": "scheduler", "submit": "jobs", "fetch": "jobs", "follow": "jobs", "stop": "jobs"}


@dataclass(frozen=True)
class Caller:
    """The user's process, as an action sees it."""

    cluster: str
    scratch: Path
    replies: IO[bytes]

    def send(self, kind: str, content: object = None) -> None:
        with contextlib.suppress(OSError):  # a caller that is gone has closed our input too
            pickle.dump((kind, content), self.replies, pickle.HIGHEST_PROTOCOL)
            self.replies.flush()


def main() -> None:
    # Ray's processes inherit the standard streams, and must neither hold nor write to our pipes.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    cluster, action, arguments = pickle.load(requests)
    caller, hung_up = Caller(cluster, Path.cwd(), replies), threading.Event()
    threading.Thread(target=_watch, args=(requests, hung_up), daemon=True).start()
    try:
        module = importlib.import_module(f"swarmstudy.cluster.{_ACTIONS[action]}")
        items: Iterator[Any] = getattr(module, action)(caller, **arguments)
        with contextlib.closing(items):  # type: ignore[type-var]
            for item in items:
                caller.send("item", item)
                if hung_up.is_set():
                    break
        caller.send("done")
    except (UserError, RunStoppedError) as error:
        caller.send("raise", error)
    except Exception as error:
        caller.send("failed", last_line(error))
    hung_up.wait()
    os._exit(0)  # Ray's own exit handlers can hang


def last_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[-1].strip()[:400]


def _watch(requests: IO[bytes], hung_up: threading.Event) -> None:
    requests.read()
    hung_up.set()
