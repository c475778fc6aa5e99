"""`gapso-plus` against release 0.1.0, its ablations and its peers, on the same four folds"""

import io
import json
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
from scipy import stats

from benchmarks import cross_validation
from benchmarks.common import releases

_CLEAN = ("classes", "regression")
_ALL = (*_CLEAN, "noisy")
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_ABLATIONS = {
    "search.algorithm": "none",
    "search.screening": 0,
    "search.weigh": False,
    "calibrate": False,
    "train.decorrelate": False,
}


def measure(data: Path) -> Iterator[str]:
    environments, plus = releases(), {"method": "gapso-plus"}
    entrants = {
        "RealMLP": ("now", {"method": "realmlp"}, _CLEAN),
        "gapso-plus": ("now", plus, _ALL),
        "0.1.0": ("0.1.0", plus, _ALL),
        "bp-plus": ("now", {"method": "bp-plus"}, _ALL),
        "CatBoost": ("now", {"method": "catboost"}, _CLEAN),
        "forest": ("now", {"method": "forest"}, _ALL),
    }
    for key, value in _ABLATIONS.items():
        entrants[f"{key} = {value}"] = "now", plus | {"settings": {key: value}}, _ALL

    def fits(release: str, entrant: dict, groups: tuple[str, ...]) -> pd.DataFrame:
        command = [sys.executable, "-P", cross_validation.__file__, data, json.dumps(entrant)]
        lines = subprocess.check_output(
            [*command, *groups], env=environments[release] | _ONE_THREAD, text=True
        )
        return pd.read_json(io.StringIO(lines), lines=True)

    with ThreadPoolExecutor(2) as threads:
        running = {name: threads.submit(fits, *each) for name, each in entrants.items()}
        table = pd.concat({name: each.result() for name, each in running.items()}, names=["who"])
    by_set = table.groupby(["group", "dataset", "who"]).mean()
    classes, regression, noisy = (by_set.loc[group] for group in _ALL)
    summary = classes.groupby("who")[["accuracy", "log_loss"]].mean()
    summary["rmse"] = regression.groupby("who")["rmse"].agg(stats.gmean)
    summary["noisy"] = noisy.groupby("who")["accuracy"].mean()
    summary["seconds"] = pd.concat([classes, regression]).groupby("who")["seconds"].mean()
    yield summary.loc[list(entrants)].round(4).to_string()
    for name, scores in ("clean", classes), ("noisy", noisy):
        by_who = scores["accuracy"].unstack()
        for other in by_who.columns.drop("gapso-plus"):
            gains = by_who["gapso-plus"] - by_who[other]
            low, high = stats.ttest_1samp(gains, 0).confidence_interval()
            yield f"{name}, against {other}: {gains.mean():+.2f} [{low:+.2f}, {high:+.2f}]"
