"""Timing, and the data as the engine sees it."""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import psutil
import tomli_w

import swarmstudy
from swarmbp.recipe import Problem
from swarmstudy.data.encoder import Preprocessing
from swarmstudy.data.reading.assemble import read_dataset
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.splits import SplitSpec, make_split
from swarmstudy.execution.prepared import prepare

_ROOT, _RELEASE = Path(__file__).absolute().parent.parent, "cec4afa"
TRIVIAL = {"use": "bp1", "hidden": [1], "train": {"trainer": "adam", "epochs": 1}}


def race(
    entrants: dict[str, Callable[[], object]], rounds: int, calls: int = 1
) -> dict[str, float]:
    """Median seconds a call. Entrants take turns, so that drift hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in entrants}
    for _ in range(rounds + 1):
        for name, entrant in entrants.items():
            started = time.perf_counter()
            for _ in range(calls):
                entrant()
            times[name].append((time.perf_counter() - started) / calls)
    return {name: median(each[1:]) for name, each in times.items()}


def problem(**options: Any) -> Problem:
    data = read_dataset(DataOptions(**options), Path()).data
    return prepare(data, make_split(data, SplitSpec(), 2025, 0), Preprocessing()).problem


def releases() -> dict[str, dict[str, str]]:
    """The environments under which Python imports release 0.1.0, and the code as it is now."""
    archive = subprocess.check_output(["git", "archive", "--format=zip", _RELEASE], cwd=_ROOT)
    zipfile.ZipFile(io.BytesIO(archive)).extractall(then := Path("release").absolute())
    return {
        name: os.environ | {"PYTHONPATH": f"{root / 'engine'}{os.pathsep}{root / 'study'}"}
        for name, root in {"0.1.0": then, "now": _ROOT}.items()
    }


def trivial_study(trials: int) -> dict[str, Any]:
    return {
        "splits": 10,
        "seeds": trials // 10,
        "data": [{"builtin": "iris"}],
        "methods": [TRIVIAL],
    }


@dataclass(frozen=True)
class Cost:
    """Peak memory is that of the command, its Ray driver and its renderers."""

    seconds: float
    megabytes: float


def run_command(study: dict[str, Any], out: str, *options: str) -> Cost:
    Path("study.toml").write_text(tomli_w.dumps(study))
    command = [sys.executable, "-m", "swarmstudy", "run", "study.toml", "--out", out, *options]
    started, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children()]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.05)
    if process.returncode:
        raise RuntimeError(f"the study ended with status {process.returncode}")
    return Cost(time.perf_counter() - started, peak / 1e6)


def run_twice_at_once(study: dict[str, Any]) -> float:
    """A trial's seconds while a second process does the same: what two CPUs are worth here."""
    Path("study.toml").write_text(tomli_w.dumps(study))
    command = [sys.executable, "-m", "swarmstudy", "run", "study.toml", "--cluster", "serial"]
    folders = [tempfile.mkdtemp(dir=".") for _ in range(2)]
    runs = [
        subprocess.Popen([*command, "--no-report", "--out", out], stdout=subprocess.DEVNULL)
        for out in folders
    ]
    if any([run.wait() for run in runs]):  # noqa: C419 (both must end)
        raise RuntimeError("a study failed")
    return max(swarmstudy.load(out).trials["seconds"].mean() for out in folders)
