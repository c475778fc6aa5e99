"""Population fan-out on 2 CPUs: a trial's own seconds, without the start of workers"""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

import swarmstudy


def measure(data: Path) -> Iterator[str]:
    for hidden in [128, 64], [32, 16], [12, 8]:
        study = {
            "splits": 1,
            "seeds": 1,
            "data": [{"path": str(data / "more/letter.csv")}],
            "methods": [{"use": "gapso", "hidden": hidden}],
        }
        seconds: dict[object, list[float]] = {1: [], 2: [], "auto": []}
        curves = set()
        for repeat in range(3):
            for fanout, times in seconds.items():
                out = f"out{hidden[0]}-{fanout}-{repeat}"
                results = swarmstudy.run(
                    study | {"fanout": fanout}, out, cpus=2, report=False, quiet=True
                )
                times.append(results.trials["seconds"][0])
                curves.add(tuple(results.curves["mean_fitness"]))
        one, two, auto = map(median, seconds.values())
        yield (
            f"letter, {hidden}: {one:.2f} s alone, {two:.2f} s on 2 ({one / two:.2f}×),"
            f" {auto:.2f} s on auto ({one / auto:.2f}×); identical: {len(curves) == 1}"
        )
