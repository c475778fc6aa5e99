"""`gapso-plus` against release 0.1.0, its ablations and its peers, on the same four folds"""

import io
import json
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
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

    accuracies = {}
    with ThreadPoolExecutor(2) as threads:
        running = {threads.submit(fits, *each): name for name, each in entrants.items()}
        for finished in as_completed(running):
            by_set = finished.result().groupby(["group", "dataset"]).mean()
            accuracies[running[finished]] = by_set["accuracy"].dropna()
            yield f"{running[finished]}: {_summary(by_set)}"
    ours = accuracies.pop("gapso-plus")
    for other, theirs in accuracies.items():
        for group, gains in (ours - theirs).dropna().groupby("group"):
            low, high = stats.ttest_1samp(gains, 0).confidence_interval()
            yield f"{group}, against {other}: {gains.mean():+.2f} [{low:+.2f}, {high:+.2f}]"


def _summary(by_set: pd.DataFrame) -> str:
    means = by_set.groupby("group").mean().reindex(_ALL)
    return (
        f"accuracy {means['accuracy']['classes']:.2f}, log-loss {means['log_loss']['classes']:.4f},"
        f" RMSE {stats.gmean(by_set['rmse'].dropna()):.4f}, noisy {means['accuracy']['noisy']:.2f},"
        f" {by_set['seconds'][list(_CLEAN)].mean():.3f} s"
    )
