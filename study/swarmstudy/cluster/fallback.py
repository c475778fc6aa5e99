"""Where a private Ray cannot be had, the study runs in the user's own process."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Generator
from pathlib import Path

from swarmstudy.cluster.installed import has_ray
from swarmstudy.errors import RunStoppedError
from swarmstudy.execution.backlog import Work, run_serial
from swarmstudy.execution.result import TrialResult

Finished = Generator[list[TrialResult]]

_STARTS = 2
_LOG_SUFFIXES = (".log", ".out", ".err")
_SERIAL = "so trials run one at a time"


class StartError(RunStoppedError):
    """A private Ray did not start. Its logs are read now, since its folder is about to go."""

    def __init__(self, cause: str, scratch: Path) -> None:
        super().__init__(cause)
        self.logs: dict[str, bytes] = {}
        for folder, _, names in os.walk(scratch):  # which bears folders that vanish meanwhile
            for name in names:
                if name.endswith(_LOG_SUFFIXES):
                    with contextlib.suppress(OSError):
                        self.logs[name] = Path(folder, name).read_bytes()


def or_serially(on_ray: Callable[[], Finished], work: Work, say: Callable[[str], None]) -> Finished:
    """What `on_ray` yields, or else the same without Ray, after one line of notice."""
    if has_ray():
        failures = []
        for _ in range(_STARTS):
            try:
                yield from on_ray()
                return
            except StartError as failure:  # before any result, so none comes twice
                failures.append(failure)
        say(f"Ray failed to start twice ({failures[-1]}), {_SERIAL}. {_keep_logs(failures)}")
    else:
        say(f"Ray is not installed, {_SERIAL}.")
    yield from run_serial(work)


def _keep_logs(failures: list[StartError]) -> str:
    """Says where: in a folder that only this user can enter, and not among results to be shared."""
    try:
        kept = Path(tempfile.mkdtemp(prefix="swarmstudy-ray-logs-"))
        for number, failure in enumerate(failures, 1):
            (folder := kept / f"start-{number}").mkdir()
            for name, content in failure.logs.items():
                (folder / name).write_bytes(content)
    except OSError as error:
        return f"Its logs could not be kept: {error.strerror or error}."
    return f"Its logs are in {kept}"
