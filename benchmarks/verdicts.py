"""How often each kind of verdict is false, and how often a true difference is found"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks.simulation import Case, Judged, simulate

_STUDIES = 1000
# What makes the favoured method about 8 points or 1 more accurate, or a third as spread.
LARGE_GAIN, SMALL_GAIN, STEADIER = 0.185, 0.022, 7

_RANDOM = {"split": {"kind": "random"}}
_EVERY_GRID = dict.fromkeys(["plain", "search", "plus", "draws", "rival"], 8)
CASES = {
    "random": Case(),
    "random, 100 rows": Case(rows=100),
    "random, 4,000 rows": Case(rows=4000),
    "3 splits × 20 seeds": Case(study={"splits": 3, "seeds": 20}),
    "10 splits × 20 seeds, 100 rows": Case(rows=100, study={"seeds": 20}),
    "40 splits, 100 rows": Case(rows=100, study={"splits": 40}),
    "k-fold": Case(study={"split": {"kind": "kfold"}}),
    "each row three times": Case(rows=1200, copies=3),
    "4 groups": Case(groups=4, varies=0.1),
    "5 groups, random": Case(groups=5, varies=0.1, study=_RANDOM),
    "20 groups": Case(groups=20, varies=0.1),
    "ordered, no drift": Case(rows=2000, dated=True),
    "ordered, faint drift": Case(rows=2000, dated=True, varies=0.05, persists=0.8),
    "ordered, strong drift": Case(rows=2000, dated=True, varies=0.15, persists=0.8),
    "5 ordered splits, strong drift": Case(
        rows=2000, dated=True, varies=0.15, persists=0.8, study={"splits": 5}
    ),
    "blocks, strong drift": Case(
        rows=2000, dated=True, varies=0.15, persists=0.8, study={"split": {"kind": "blocks"}}
    ),
    "a grid of 30": Case(grids={"search": 30}),
    "a baseline with a grid of 30": Case(grids={"plain": 30}),
    "a grid of 8 for each": Case(grids=_EVERY_GRID),
    "a grid of 30, 4 groups": Case(groups=4, varies=0.1, grids={"search": 30}),
}


def measure(data: Path) -> Iterator[str]:
    yield "design: false better, worse, more stable, no benefit; found 8 points, a third the spread"
    for name, case in CASES.items():
        yield f"{name}: " + ", ".join(f"{100 * rate:.1f}" for rate in rates(case, _STUDIES))
    for datasets, methods in (3, 3), (10, 5):
        case = Case(rows=200, methods=methods)
        false, found = (
            simulate(replace(case, gain=gain), datasets * _STUDIES).ranks_differ(datasets)
            for gain in (0, LARGE_GAIN)
        )
        yield f"{datasets} datasets × {methods} methods: {false:.1%} false, {found:.1%} found"
    for case in Case(gain=SMALL_GAIN), Case(gain=LARGE_GAIN), Case(steadier=STEADIER):
        rows = _favoured(simulate(case, _STUDIES).comparisons)
        gain, spread = 100 * rows["difference"].mean(), rows["seed_std_ratio"].mean()
        yield f"edge {case.gain}, {case.steadier}: {gain:.1f} points, {spread:.2f}× the spread"


def rates(case: Case, studies: int) -> list[float]:
    """Shares of studies. A false verdict on any of a study's methods or searches counts."""
    equal = simulate(case, studies)
    slight = simulate(replace(case, gain=SMALL_GAIN), studies, seed=1)
    better = simulate(replace(case, gain=LARGE_GAIN), studies // 2, seed=2)
    steadier = simulate(replace(case, steadier=STEADIER), studies // 2, seed=3)
    return [
        share_with(equal, "verdict", "better"),
        share_with(equal, "verdict", "worse"),
        share_with(equal, "stability", "better"),
        (_favoured(slight.controls)["search"] == "no benefit").mean(),
        (_favoured(better.comparisons)["verdict"] == "better").mean(),
        (_favoured(steadier.comparisons)["stability"] == "better").mean(),
    ]


def share_with(judged: Judged, column: str, outcome: str) -> float:
    rows = pd.concat([judged.comparisons, judged.controls])
    return float((rows[column] == outcome).groupby(rows["dataset"].to_numpy()).any().mean())


def _favoured(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["method"] == "search"]
