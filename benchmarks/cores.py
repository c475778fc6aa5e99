"""2 CPUs against 1: the whole command, start-up included"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import run_command


def measure(data: Path) -> Iterator[str]:
    for seeds in 35, 70, 300:  # start-up weighs most on short studies
        yield _one_against_two(data, seeds)


def _one_against_two(data: Path, seeds: int) -> str:
    study = {
        "seeds": seeds,
        "data": [{"path": str(data / "suite/vehicle.csv")}],
        "methods": [{"use": "gapso-bp"}],
    }
    one, two = (
        run_command(study, f"out{seeds}-{cpus}", "--cpus", str(cpus), "--no-report").seconds
        for cpus in (1, 2)
    )
    return f"{10 * seeds:,} trials: {one:.1f} s on 1, {two:.1f} s on 2, {one / two:.2f}× faster"
