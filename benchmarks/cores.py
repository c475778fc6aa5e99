"""2 CPUs against 1: the whole command, start-up included"""

from collections.abc import Iterator
from pathlib import Path

import swarmstudy
from benchmarks.common import run_command


def measure(data: Path) -> Iterator[str]:
    study = {
        "seeds": 300,
        "data": [{"path": str(data / "suite/vehicle.csv")}],
        "methods": [{"use": "gapso-bp"}],
    }
    seconds, working = [], []
    for cpus in 1, 2:
        seconds.append(run_command(study, f"out{cpus}", "--cpus", str(cpus), "--no-report").seconds)
        working.append(swarmstudy.load(f"out{cpus}").trials["seconds"].sum())
        busy = working[-1] / cpus / seconds[-1]
        yield f"3,000 trials on {cpus}: {seconds[-1]:.1f} s, {busy:.0%} of it inside trials"
    slowdown = working[1] / working[0]
    yield f"{seconds[0] / seconds[1]:.2f}× faster; a trial takes {slowdown:.2f}× as long on 2"
