"""Sees to it that a process of ours leaves nothing behind, however we or it may end.

The supervisor is a small process beside it, which waits for its own input to close. We close that
when we are done, and the system does when we die.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

import psutil

from swarmstudy.cluster.shipping import python_path

_POLL_SECONDS = 0.02
_SWEEP_SECONDS = 3
_ENTRY = "from swarmstudy.cluster.supervisor import main; main()"


@contextlib.contextmanager
def supervised(
    command: list[str], scratch: Path, environment: dict[str, str], grace: float, **streams: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """Run `command` in `scratch`. On leaving, it has `grace` seconds to end by itself.

    Then it is killed with all that it started, and `scratch` is removed.
    """
    environment = environment | {"PYTHONPATH": python_path(environment.get("PYTHONPATH", ""))}
    with contextlib.ExitStack() as stack:  # every step runs, last to first, even if interrupted
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        leader = _start(command, scratch, environment, **streams)
        stack.callback(leader.wait)
        stack.callback(_ProcessTree(leader.pid).kill)  # in case the supervisor was killed
        watch = [sys.executable, "-P", "-c", _ENTRY, str(leader.pid), str(scratch), str(grace)]
        outside = Path(scratch.anchor)  # Windows removes no folder that a process works in
        supervisor = _start(watch, outside, environment, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL)
        stack.callback(supervisor.communicate)
        yield leader


def main() -> None:
    tree, scratch, grace = _ProcessTree(int(sys.argv[1])), sys.argv[2], float(sys.argv[3])
    sys.stdin.buffer.read()
    deadline = time.monotonic() + grace
    while tree.leader and is_alive(tree.leader) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    tree.kill()
    shutil.rmtree(scratch, ignore_errors=True)


class _ProcessTree:
    """The leader of a session, and the processes that it started.

    Ray's workers leave its process group, and orphans its line of descent; both stay in its
    session. Windows has none, but there Ray ties its processes to the life of their parent.
    """

    def __init__(self, pid: int) -> None:
        self.session = pid
        self.leader = None
        with contextlib.suppress(psutil.NoSuchProcess):
            self.leader = psutil.Process(pid)

    def kill(self) -> None:
        deadline = time.monotonic() + _SWEEP_SECONDS
        # Again until none is left, as one may start another meanwhile.
        while (members := self._living()) and time.monotonic() < deadline:
            for member in members:
                with contextlib.suppress(psutil.Error):
                    member.kill()
            time.sleep(_POLL_SECONDS)

    def _living(self) -> list[psutil.Process]:
        members = []
        if self.leader:
            with contextlib.suppress(psutil.Error):
                members = [self.leader, *self.leader.children(recursive=True)]
        if sys.platform != "win32":
            for pid in psutil.pids():
                with contextlib.suppress(OSError, psutil.Error):
                    if pid and os.getsid(pid) == self.session:
                        members.append(psutil.Process(pid))
        return list(filter(is_alive, members))


def is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False


def _start(
    command: list[str], folder: Path, environment: dict[str, str], **streams: Any
) -> subprocess.Popen[bytes]:
    """In a session of its own, which Ctrl-C does not reach."""
    return subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        **streams,
    )
