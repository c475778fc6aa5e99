"""One trial on a CSV of 20 features: the whole command in one process, reading included"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

import swarmstudy
from benchmarks.common import run_command


def measure(data: Path) -> Iterator[str]:
    for rows in 100_000, 1_000_000:
        features = np.random.default_rng(0).normal(size=(20, rows)).round(5)
        labels = (features[0] * features[1] > 0) * 1 + (features[2] > 0)
        pyarrow.csv.write_csv(
            pa.table({f"x{n}": x for n, x in enumerate(features)} | {"class": labels}), "big.csv"
        )
        for preset in "gapso-bp", "gapso-plus":
            study = {"data": [{"path": "big.csv"}], "methods": [{"use": preset}]}
            out = f"{preset}{rows}"
            if preset == "gapso-plus":  # its memory does not depend on these, and its time does
                study["methods"][0] |= {"committee": 2, "train": {"epochs": 2}}
            cost = run_command(study | {"splits": 1, "seeds": 1}, out, "--cluster", "serial")
            trial = swarmstudy.load(out).trials["seconds"][0]
            yield (
                f"{preset}, {rows:,} rows: trial {trial:.1f} s,"
                f" all {cost.seconds:.1f} s, {cost.megabytes:.0f} MB"
            )
