"""Reading a clean CSV: `swarmstudy inspect` against pandas.read_csv, as whole commands"""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import race


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    rng = np.random.default_rng(0)
    long = pd.DataFrame(rng.normal(size=(200_000, 20))).add_prefix("x")
    labels = rng.choice(["正常", "故障", "待检"], len(long))
    yield "200,000 × 20, four decimals, text labels", long.round(4).assign(x19=labels)
    yield "200,000 × 20, all digits, regression", long
    yield "200 × 20", long[:200].round(4)
    yield "200 × 5,000", pd.DataFrame(rng.normal(size=(200, 5000)).round(4)).add_prefix("x")


def measure(data: Path) -> Iterator[str]:
    commands = {
        "ours": ["-m", "swarmstudy", "inspect", "d.csv"],
        "pandas": ["-c", "import pandas; pandas.read_csv('d.csv')"],
    }
    entrants = {
        name: partial(subprocess.check_output, [sys.executable, *arguments])
        for name, arguments in commands.items()
    }
    for name, table in tables():
        table.to_csv("d.csv", index=False)
        ours, theirs = race(dict(entrants), rounds=7).values()
        yield f"{name}: {ours:.2f} s, pandas {theirs:.2f} s, {ours / theirs:.1f}×"
