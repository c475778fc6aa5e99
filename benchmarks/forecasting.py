"""Forecasts of made-up series against `naive`, and how often a random walk seems to be beaten"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import swarmstudy

METHODS = ["naive", "bp2", "gapso-bp", "gapso-plus", "forest"]


def series() -> Iterator[tuple[str, np.ndarray]]:
    rng, steps = np.random.default_rng(1), np.arange(720)

    def season(period: int) -> np.ndarray:
        return np.sin(2 * np.pi * steps / period)

    noise = rng.normal(size=(4, len(steps)))
    yield "season of 12, trend, 240 rows", (0.2 * steps + 10 * season(12) + 0.7 * noise[0])[:240]
    yield "season of 24, trend, 720 rows", 0.05 * steps + 10 * season(24) + 0.5 * noise[1]
    growth = np.exp(0.01 * steps) * (1 + 0.2 * season(12) + 0.02 * noise[2])
    yield "season of 12, growth, 144 rows", growth[:144]
    yield "random walk, 400 rows", noise[3, :400].cumsum()


def compare(values: np.ndarray, methods: list[str], out: str, **options: object):
    pd.DataFrame({"value": values}).to_csv("series.csv", index=False)
    study = {"data": [{"path": "series.csv"}], "methods": [{"use": name} for name in methods]}
    return swarmstudy.run(study, out, report=False, quiet=True, **options)


def measure(data: Path) -> Iterator[str]:
    for number, (name, values) in enumerate(series()):
        results = compare(values, METHODS, f"series{number}")
        naive, *others = results.summary["mean"]
        ratios = ", ".join(f"{m} {e / naive:.2f}" for m, e in zip(METHODS[1:], others, strict=True))
        verdict = results.comparisons.set_index("method")["verdict"]["gapso-plus"]
        yield f"{name}: {results.manifest.datasets[0].facts['lags']} lags; {ratios}; {verdict}"
    for walks, methods in (200, METHODS[:2]), (20, METHODS):
        beaten = 0
        for seed in range(walks):
            walk = np.random.default_rng(seed).normal(size=300).cumsum()
            results = compare(walk, methods, f"walk{walks}-{seed}", seeds=1, cluster="serial")
            beaten += (results.comparisons["verdict"] == "better").any()
        yield f"{', '.join(methods[1:])}: called better on {beaten} of {walks} random walks"
