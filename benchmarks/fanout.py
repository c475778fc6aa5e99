"""Population fan-out on 2 CPUs: a trial's own seconds, without the start of workers"""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

import swarmstudy
from benchmarks.common import run_twice_at_once

_ROUNDS = 5
_METHODS = {
    "gapso, 128-64": {"use": "gapso", "hidden": [128, 64]},
    "gapso, 12-8": {"use": "gapso", "hidden": [12, 8]},
    "gapso-plus": {"use": "gapso-plus"},
}


def measure(data: Path) -> Iterator[str]:
    for number, (name, method) in enumerate(_METHODS.items()):
        study = {
            "splits": 1,
            "seeds": 1,
            "data": [{"path": str(data / "more/letter.csv")}],
            "methods": [method],
            "feature_importance": False,
        }
        seconds: dict[object, list[float]] = {1: [], 2: [], "auto": []}
        scores, crowded = set(), []
        for repeat in range(_ROUNDS):
            for fanout, times in seconds.items():
                out = f"out{number}-{fanout}-{repeat}"
                results = swarmstudy.run(
                    study | {"fanout": fanout}, out, cpus=2, report=False, quiet=True
                )
                times.append(results.trials["seconds"][0])
                scores.add(results.trials["test_log_loss"][0])
            crowded.append(run_twice_at_once(study))
        one, two, auto = map(median, seconds.values())
        yield (
            f"letter, {name}: {one:.2f} s alone, {two:.2f} s on 2 ({one / two:.2f}×),"
            f" {auto:.2f} s on auto ({one / auto:.2f}×); identical: {len(scores) == 1};"
            f" two unrelated processes gain {2 * one / median(crowded):.2f}×"
        )
