"""The user's side of the driver process: start it, hear from it, and see that it ends."""

import contextlib
import multiprocessing
import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from typing import Any

from swarmstudy.cluster.address import node_only_hint
from swarmstudy.cluster.awaited import Awaited
from swarmstudy.cluster.driver import Action, Reply, ReplyChannel
from swarmstudy.cluster.environment import client_environment, private_environment, scratch_folder
from swarmstudy.cluster.fallback import StartError, or_serially
from swarmstudy.cluster.installed import require_ray
from swarmstudy.cluster.supervisor import supervised
from swarmstudy.errors import RESUMES, RunStoppedError, UserError
from swarmstudy.execution.backlog import Work
from swarmstudy.execution.result import TrialResult

Say = Callable[[str], None]

_CONNECT_SECONDS = {"local": 180, "remote": 50}
_SILENT_SECONDS = 90
_CANCEL_SECONDS = 5
_LEAVING_SECONDS = 10
_ENTRY = "from swarmstudy.cluster.driver import main; main()"


def run_on_ray(
    work: Work,
    cluster: str,
    cpus: int | None,
    say: Say,
    meanwhile: Callable[[], None] | None = None,
) -> Generator[list[TrialResult]]:
    action = partial(_schedule, work=work, cpus=cpus)
    on_ray = partial(call, cluster, action, say, meanwhile, is_last=Awaited(work).receive)
    return or_serially(on_ray, work, say) if cluster == "local" else on_ray()


def _schedule(channel: ReplyChannel, work: Work, cpus: int | None) -> Generator[list[TrialResult]]:
    from swarmstudy.cluster import scheduler  # imports Ray, so only in the driver

    return scheduler.run(channel, work, cpus)


def call(
    cluster: str,
    action: Action,
    say: Say,
    meanwhile: Callable[[], None] | None = None,
    is_last: Callable[[Any], bool] = lambda _: False,
) -> Generator[Any]:
    """Yield what `action` yields in the driver. Closing the generator cancels it.

    `meanwhile` is called while Ray starts. After an item that `is_last`, nothing that the driver
    does or suffers is an error.
    """
    require_ray(f"--cluster {cluster}")
    local = cluster == "local"
    scratch = scratch_folder() if local else Path(tempfile.mkdtemp(prefix="swarmstudy-"))
    environment = private_environment(scratch) if local else client_environment(cluster)
    environment["PYTHONIOENCODING"] = "utf-8"  # of its log
    # A private Ray is simply killed, but a cluster must be told to cancel our tasks.
    grace = 0 if local else _CANCEL_SECONDS
    ours, theirs = multiprocessing.Pipe()  # with no address that another process could reach
    command = [sys.executable, "-P", "-c", _ENTRY, str(theirs.fileno())]
    log = (scratch / "driver.log").open("wb")
    streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log} | _passing(theirs)
    with log, theirs, supervised(command, scratch, environment, grace, **streams), ours:
        log.close()  # Windows removes no folder with an open file
        theirs.close()
        arrays: list[pickle.PickleBuffer] = []  # sent apart, so that no dataset is copied
        request = pickle.dumps((cluster, action), protocol=5, buffer_callback=arrays.append)
        with contextlib.suppress(OSError):  # a driver that has died is noticed below
            ours.send_bytes(request)
            for array in arrays:
                ours.send_bytes(array.raw())
        if meanwhile:
            meanwhile()
        yield from _listen(cluster, ours, Path(log.name), say, is_last)


def _passing(pipe: Any) -> dict[str, Any]:
    """The options of `Popen` that let a child inherit the pipe, and nothing else."""
    if sys.platform == "win32":
        os.set_handle_inheritable(pipe.fileno(), True)
        handles = {"handle_list": [pipe.fileno()]}
        return {"startupinfo": subprocess.STARTUPINFO(lpAttributeList=handles)}
    return {"pass_fds": [pipe.fileno()]}


def _listen(
    cluster: str, pipe: Any, log: Path, say: Say, is_last: Callable[[Any], bool]
) -> Generator[Any]:
    connected, silent, cause = False, 0, ""
    patience: float = _CONNECT_SECONDS["local" if cluster == "local" else "remote"]
    while silent < patience:
        try:
            if not pipe.poll(1):
                silent += 1  # counted, not timed, so that a laptop's sleep is no silence
                continue
            reply, content = pipe.recv()
        except (EOFError, OSError):
            cause = _cause_of_death(log)
            break
        silent = 0
        match reply:
            case Reply.CONNECTED:  # sending data can take any time
                connected, patience = True, float("inf")
            case Reply.ITEM:
                patience = _SILENT_SECONDS
                yield content
                if is_last(content):
                    return _await_leaving(pipe, say)
            case Reply.SAY:
                say(content)
            case Reply.DONE:
                return
            case Reply.RAISE:
                raise content
            case Reply.FAILED:
                cause = content
                break
    raise _failure(cluster, connected, cause or f"no answer for {patience} s", log.parent)


def _await_leaving(pipe: Any, say: Say) -> None:
    """The driver gets a little while to leave Ray in good order, whatever comes of that."""
    deadline = time.monotonic() + _LEAVING_SECONDS
    with contextlib.suppress(EOFError, OSError):
        while (left := deadline - time.monotonic()) > 0 and pipe.poll(left):
            reply, content = pipe.recv()
            if reply == Reply.SAY:
                say(content)
            elif reply != Reply.ITEM:  # a sign of life
                return


def _cause_of_death(log: Path) -> str:
    """What a driver that died said last, before any native stack trace."""
    said = log.read_text("utf-8", "replace").partition("*** StackTrace")[0].strip()
    return re.sub(r"^\[.*?\] \S+ ", "", said.rpartition("\n")[2])[:300] or "its driver ended"


def _failure(cluster: str, connected: bool, cause: str, scratch: Path) -> Exception:
    if connected:
        return RunStoppedError(f"The connection to Ray ({cluster}) was lost: {cause}\n{RESUMES}")
    if cluster == "local":
        return StartError(cause, scratch)
    hint = node_only_hint(cluster) or "\nCheck the address, port and token."
    return UserError(f"Cannot connect to {cluster}: {cause}{hint}")
