"""The user's side of the driver process: start it, hear from it, and see that it ends."""

import contextlib
import pickle
import re
import sys
import tempfile
import threading
from collections.abc import Callable, Generator
from pathlib import Path
from queue import Empty, Full, Queue
from subprocess import PIPE
from typing import IO, Any

from swarmstudy.cluster import guard
from swarmstudy.cluster.address import node_only_hint
from swarmstudy.cluster.warden import supervised
from swarmstudy.errors import RunStoppedError, UserError

Say = Callable[[str], None]

_CONNECT_SECONDS = {"local": 180, "remote": 50}
_SILENT_SECONDS = 90
_CANCEL_SECONDS = 5
_ENTRY = "from swarmstudy.cluster.driver import main; main()"


def call(cluster: str, action: str, arguments: dict[str, Any], say: Say) -> Generator[Any]:
    """Yield what the driver's `action` yields. Closing the generator cancels the action."""
    local = cluster == "local"
    scratch = guard.scratch_folder() if local else Path(tempfile.mkdtemp(prefix="swarmstudy-"))
    environment = guard.private_environment(scratch) if local else guard.client_environment(cluster)
    command = [sys.executable, "-P", "-c", _ENTRY]
    # A private Ray is simply killed, but a cluster must be told to cancel our tasks.
    grace = 0 if local else _CANCEL_SECONDS
    messages: Queue[tuple[str, Any]] = Queue(64)
    hung_up = threading.Event()
    with (
        (scratch / "driver.log").open("wb") as log,
        supervised(
            command, scratch, environment, grace, stdin=PIPE, stdout=PIPE, stderr=log
        ) as driver,
    ):
        log.close()  # Windows removes no folder with an open file
        try:
            request = (cluster, action, arguments)
            threading.Thread(
                target=_ask, args=(driver.stdin, request, hung_up), daemon=True
            ).start()
            threading.Thread(
                target=_hear, args=(driver.stdout, messages, hung_up), daemon=True
            ).start()
            yield from _listen(cluster, messages, scratch, say)
        finally:
            hung_up.set()


def _ask(requests: IO[bytes], request: object, hung_up: threading.Event) -> None:
    """The driver works for as long as its input stays open."""
    with contextlib.suppress(OSError), requests:
        pickle.dump(request, requests, pickle.HIGHEST_PROTOCOL)
        requests.flush()
        hung_up.wait()


def _hear(replies: IO[bytes], messages: Queue[tuple[str, Any]], hung_up: threading.Event) -> None:
    def pass_on(message: tuple[str, Any]) -> None:
        while not hung_up.is_set():  # after that they are dropped, lest the driver wait on us
            with contextlib.suppress(Full):
                messages.put(message, timeout=0.1)
                return

    with contextlib.suppress(OSError, EOFError, ValueError, pickle.UnpicklingError), replies:
        while True:
            pass_on(pickle.load(replies))
    pass_on(("gone", None))


def _listen(
    cluster: str, messages: Queue[tuple[str, Any]], scratch: Path, say: Say
) -> Generator[Any]:
    connected, silent = False, 0
    patience: float = _CONNECT_SECONDS["local" if cluster == "local" else "remote"]
    while silent < patience:
        try:
            kind, content = messages.get(timeout=1)
        except Empty:
            silent += 1  # counted, not timed, so that a laptop's sleep is no silence
            continue
        silent = 0
        if kind == "connected":  # sending data can take any time
            connected, patience = True, float("inf")
        elif kind == "item":
            patience = _SILENT_SECONDS
            yield content
        elif kind == "say":
            say(content)
        elif kind == "raise":
            raise content
        elif kind == "done":
            return
        else:
            raise failure(cluster, connected, content or _last_words(scratch / "driver.log"))
    raise failure(cluster, connected, f"no answer for {patience} s")


def _last_words(log: Path) -> str:
    """What a driver that died said last, before any native stack trace."""
    said = log.read_text(errors="replace").partition("*** StackTrace")[0].strip()
    return re.sub(r"^\[.*?\] \S+ ", "", said.rpartition("\n")[2])[:300] or "its driver ended"


def failure(cluster: str, connected: bool, cause: str) -> Exception:
    if connected:
        return RunStoppedError(
            f"The connection to Ray ({cluster}) was lost: {cause}\n"
            "Finished trials are stored; the same command resumes."
        )
    if cluster == "local":
        return RunStoppedError(f"Ray could not start: {cause}\n--cluster serial runs without Ray.")
    hint = node_only_hint(cluster) or "\nCheck the address, port and token."
    return UserError(f"Cannot connect to {cluster}: {cause}{hint}")
