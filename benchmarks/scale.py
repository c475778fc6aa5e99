"""Many short trials on 2 CPUs: the whole command, with its report"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import run_command, trivial_study


def measure(data: Path) -> Iterator[str]:
    for trials in 10, 10_000, 100_000, 1_000_000:
        study, out = trivial_study(trials), f"out{trials}"
        cost, again = (run_command(study, out, "--cpus", "2") for _ in range(2))
        files = sum(path.is_file() for path in Path(out).rglob("*"))
        yield (
            f"{trials:,} trials: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB, {files} files;"
            f" finished, it resumes in {again.seconds:.1f} s"
        )
