"""The user's side of the driver process: start it, hear from it, and see that it ends."""

import contextlib
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Generator
from pathlib import Path
from queue import Empty, Queue
from typing import IO, Any

from swarmstudy.cluster import guard
from swarmstudy.cluster.address import node_only_hint
from swarmstudy.cluster.shipping import PACKAGES
from swarmstudy.errors import RunStoppedError, UserError

Say = Callable[[str], None]

_CONNECT_SECONDS = {"local": 180, "remote": 50}
_SILENT_SECONDS = 90
_EXIT_SECONDS = 15
_ENTRY = "from swarmstudy.cluster.driver import main; main()"


def call(cluster: str, action: str, arguments: dict[str, Any], say: Say) -> Generator[Any]:
    """Yield what the driver's `action` yields. Closing the generator cancels the action."""
    local = cluster == "local"
    scratch = guard.scratch_folder() if local else Path(tempfile.mkdtemp(prefix="swarmstudy-"))
    environment = guard.private_environment(scratch) if local else guard.client_environment(cluster)
    environment["PYTHONPATH"] = _python_path(environment.get("PYTHONPATH", ""))
    with (scratch / "driver.log").open("wb") as log:
        # Its own group keeps Ctrl-C away from it; it stops when its input closes, however we end.
        driver = subprocess.Popen(
            [sys.executable, "-P", "-c", _ENTRY],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            cwd=scratch,
            env=environment,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    messages: Queue[tuple[str, Any]] = Queue(64)
    request = (cluster, action, arguments)
    talker = threading.Thread(
        target=_talk, args=(driver.stdin, driver.stdout, request, messages), daemon=True
    )
    talker.start()
    try:
        yield from _listen(cluster, messages, scratch, say)
    finally:
        _end(driver, talker, messages)
        shutil.rmtree(scratch, ignore_errors=True)


def _python_path(inherited: str) -> str:
    """The driver must import this very code, also where the user reached it through sys.path."""
    ours = [
        str(p.parent) for p in PACKAGES if p.parent.name not in ("site-packages", "dist-packages")
    ]
    theirs = [str(Path(entry).resolve()) for entry in inherited.split(os.pathsep) if entry]
    return os.pathsep.join(dict.fromkeys(ours + theirs))


def _talk(
    requests: IO[bytes], replies: IO[bytes], request: object, messages: Queue[tuple[str, Any]]
) -> None:
    with contextlib.suppress(OSError, EOFError, ValueError, pickle.UnpicklingError), replies:
        pickle.dump(request, requests, pickle.HIGHEST_PROTOCOL)
        requests.flush()
        while True:
            messages.put(pickle.load(replies))
    messages.put(("gone", None))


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


def _end(driver: subprocess.Popen[bytes], talker: threading.Thread, messages: Queue[Any]) -> None:
    try:
        with contextlib.suppress(OSError):
            if driver.stdin:
                driver.stdin.close()
        for _ in range(_EXIT_SECONDS * 20):
            while not messages.empty():
                messages.get()
            talker.join(0.05)
            if not talker.is_alive():
                break
    finally:
        if sys.platform != "win32":
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(driver.pid, signal.SIGKILL)
        driver.kill()
        driver.wait()
