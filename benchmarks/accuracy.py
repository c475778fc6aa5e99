"""Accuracy, spread and time on the 12-set suite, 10 splits × 3 seeds"""

from collections.abc import Iterator
from pathlib import Path

from scipy import stats

import swarmstudy
from swarmstudy.methods.presets import PRESETS

_ABLATIONS = [
    {"use": "gapso-bp", "name": "gapso-bp, bound 3", "search": {"bound": 3}},
    {"use": "gapso-plus", "name": "plus, no search", "search": {"algorithm": "none"}},
]
_CONTRASTS = [
    ("gapso-bp", "bp2"),
    ("gapso-bp", "random-bp"),
    ("gapso-plus", "bp-plus"),
    ("gapso-plus", "plus, no search"),
    ("gapso-plus", "bp2"),
    ("gapso-plus", "forest"),
]


def measure(data: Path) -> Iterator[str]:
    sets = [{"path": str(path)} for path in sorted(data.glob("suite/*.csv"))] + [
        {"builtin": "digits"}
    ]
    summary = _summary(
        "suite", sets, [{"use": preset} for preset in PRESETS if preset != "naive"] + _ABLATIONS
    )
    summary[["mean", "seed_std"]] *= 100
    yield (
        summary.groupby("method", sort=False)[["mean", "seed_std", "seconds"]]
        .mean()
        .round(3)
        .to_string()
    )
    by_set = summary.pivot(index="dataset", columns="method", values="mean")
    yield (
        by_set[["bp2", "gapso-bp", "gapso-plus", "bp-plus", "plus, no search", "forest"]]
        .round(1)
        .to_string()
    )
    for method, control in _CONTRASTS:
        gains = by_set[method] - by_set[control]
        low, high = stats.ttest_1samp(gains, 0).confidence_interval()
        interval = f"{gains.mean():+.2f} [{low:+.2f}, {high:+.2f}]"
        yield f"{method} − {control}: {interval}, ahead on {(gains > 0).sum()} sets"

    rare = [
        {"use": "bp2", "grid": {"train.class_weights": ["none", "balanced"]}},
        {"use": "gapso", "grid": {"search.fitness": ["error+mse", "f1"]}},
    ]
    table = _summary("rare", [{"path": str(data / "more/mammography.csv")}], rare, metric="f1")
    yield table[["method", "variant", "metric", "mean", "seed_std"]].round(4).to_string()


def _summary(name: str, sets: list, methods: list, **more: str):
    return swarmstudy.run(
        {"data": sets, "methods": methods, **more}, name, report=False, quiet=True
    ).summary
