"""2 CPUs against 1: the whole command, start-up included"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import run_command


def measure(data: Path) -> Iterator[str]:
    study = {
        "seeds": 300,
        "data": [{"path": str(data / "suite/vehicle.csv")}],
        "methods": [{"use": "gapso-bp"}],
    }
    one, two = (
        run_command(study, f"out{n}", "--cpus", str(n), "--no-report").seconds for n in (1, 2)
    )
    yield f"3,000 trials: {one:.1f} s on 1, {two:.1f} s on 2: {one / two:.2f}×"
