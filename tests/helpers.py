import sys
import time
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import scipy.io
import tomli_w
import xlsxwriter

import swarmstudy
from swarmbp.rows import Rows
from swarmstudy.data.reading.assemble import read_dataset
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.store.folder import ResultsFolder

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "swarmstudy"]
QUICK_BP = {"use": "bp2", "train": {"epochs": 10}}
QUICK_SEARCH = {
    "use": "gapso-bp",
    "search": {"population": 8, "generations": 4},
    "train": {"epochs": 10},
}
QUICK_PLUS = {
    "use": "gapso-plus",
    "hidden": [8, 4],
    "committee": 2,
    "search": {"population": 4, "generations": 1, "epochs": 4},
    "train": {"epochs": 15},
}

QUICK_SWEEP = {
    "use": "bp2",
    "name": "tuned",
    "train": {"trainer": "adam", "epochs": 10},
    "budget": 40,
    "sweep": {
        "train.rate": {"low": 1e-3, "high": 0.3, "log": True},
        "hidden.1": {"low": 2, "high": 12},
        "activation": ["tanh", "relu"],
    },
}

# An estimator whose error a test dictates. The target must be the first feature.
MADE_UP = """
import os, time
import numpy as np

class MadeUp:
    def __init__(self, a=0.0, b=0.0, c=0.0, d=1, e="x", noise=0.0, pause=0.0, fail_above=9.0,
                 die_above=9.0, random_state=None):
        vars(self).update({name: value for name, value in locals().items() if name != "self"})

    def fit(self, X, y):
        time.sleep(self.pause)
        if self.a > self.die_above:
            os._exit(1)
        luck = np.random.default_rng([self.random_state, int(1e6 * (self.a + self.c)), self.d])
        self.error = 1 + 4 * (self.a - 0.3) ** 2 + 3 * (self.b - 0.7) ** 2
        self.error += self.noise * luck.uniform(-1, 1)
        return self

    def predict(self, X):
        return X[:, 0] + (np.inf if self.a > self.fail_above else self.error)
"""
UNIT = {"low": 0, "high": 1}

# A search whose behaviour a test steers through files beside the study.
TROUBLE = """
import os, time
from dataclasses import dataclass
from pathlib import Path

@dataclass(frozen=True)
class Trouble:
    pause: float = 0.0
    raise_while: str = ""
    die_below: float = 0.0

    def search(self, space, rng):
        if self.raise_while and Path(self.raise_while).exists():
            raise ValueError("asked to fail")
        if rng.random() < self.die_below:
            os._exit(1)
        for _ in range(space.generations + 1):
            time.sleep(self.pause)
            yield space.sample(rng)
"""


class Page(HTMLParser):
    """`text` is what a reader sees, and `prose` that without code."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.ids, self.text, self.prose = set(), [], set(), "", ""
        self.within = None
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.within = tag
        self.links += [value for name, value in attributes if name in ("src", "href")]
        self.ids |= {value for name, value in attributes if name == "id"}

    def handle_data(self, data):
        self.text += data
        self.prose += "" if self.within in ("style", "code", "pre") else f" {data}"


def study(**keys):
    return {"splits": 2, "seeds": 2, "data": [{"builtin": "iris"}], "methods": [QUICK_BP]} | keys


def troubled(folder, **search):
    (folder / "trouble.py").write_text(TROUBLE)
    search = {"algorithm": "trouble:Trouble", "population": 4, "generations": 1} | search
    return {"use": "gapso-bp", "name": "trouble", "search": search, "train": {"epochs": 3}}


def made_up(folder, **keys):
    """A study of `MADE_UP`, whose RMSE is least, 1, at a = 0.3 and b = 0.7."""
    (folder / "made_up.py").write_text(MADE_UP)
    values = np.random.default_rng(0).normal(size=60).round(3)
    pd.DataFrame({"x": values, "y": values}).to_csv(folder / "same.csv", index=False)
    method = {"learner": "made_up:MadeUp", "name": "own", "scaling": "none"} | keys
    return study(data=[{"path": "same.csv", "target": "y", "keep": "x"}], methods=[method])


def save(path, content):
    path.write_text(tomli_w.dumps(content), encoding="utf-8")
    return path


def run(content, out, **options):
    return swarmstudy.run(
        content, out, **{"cluster": "serial", "report": False, "quiet": True} | options
    )


def scores(trials):
    """The columns that must not depend on where, when or under what name a trial ran."""
    return trials.drop(columns=["study", "seconds", "search_seconds", "node", "workers"])


def assert_same(ours, theirs):
    """Two folders hold the same trials, bit for bit, down to their curves and predictions."""
    ours, theirs = swarmstudy.load(ours), swarmstudy.load(theirs)
    pd.testing.assert_frame_equal(scores(ours.trials), scores(theirs.trials), check_exact=True)
    for name in "sweeps", "winners", "features":
        tables = (
            getattr(each, name).drop(columns="seconds", errors="ignore") for each in (ours, theirs)
        )
        pd.testing.assert_frame_equal(*tables, check_exact=True)
    for name in "curves", "predictions":
        tables = (getattr(results, name) for results in (ours, theirs))
        order = [column for column in getattr(ours, name) if column != "probabilities"]
        tidy = [table.sort_values(order, ignore_index=True) for table in tables]
        pd.testing.assert_frame_equal(*tidy, check_exact=True)


def blobs(rows=90, seed=0, labels=("a", "b", "c")):
    rng = np.random.default_rng(seed)
    classes = np.arange(rows) % len(labels)
    features = rng.normal(size=(rows, 3)) + 3 * np.sin(np.outer(classes, [1, 2, 4]))
    return pd.DataFrame(features.round(4), columns=["u", "v", "w"]).assign(
        kind=np.array(labels)[classes]
    )


def rows_of(features, truth, classes=None):
    """Features (rows, features) in the engine's layout."""
    inputs = np.vstack([features.T, np.ones(len(features))])
    return Rows.of(np.ascontiguousarray(inputs, np.float32), truth, classes)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)


def done(folder):
    return ResultsFolder(folder).counts()["done"] if (folder / "study.json").exists() else 0


def read(path, **options):
    return read_dataset(DataOptions(path=path.name, **options), path.parent)


def workbook(path, sheets, more=lambda sheet: None, corner=(2, 1)):
    """Each sheet's rows, by default from cell B3."""
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + corner[0], corner[1], row)
        more(sheet)
    return path


def save_mat(path, variables, version="5"):
    """Skips the test on a Python that cannot read the file."""
    pytest.importorskip("pymatreader")
    writer = scipy.io if version == "5" else pytest.importorskip("hdf5storage")
    writer.savemat(str(path), variables)


def amounts(rows=40, seed=0):
    """Three features, and a target that follows from them."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(0, 10, (rows, 3)).round(2), columns=["a", "b", "c"])
    return table.assign(strength=(table @ [1, 2, -1] + rng.normal(0, 0.3, rows)).round(2))


def snapshot(folder):
    """Every file's content, by its name within the folder."""
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def title(process):
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""


def open_to_others(path):
    """Whether another user could write in `path`, or create it."""
    path = Path(path).resolve()
    existing = next(each for each in (path, *path.parents) if each.exists())
    reachable = all(folder.stat().st_mode & 0o011 for folder in existing.parents)
    return reachable and bool(existing.stat().st_mode & 0o022)
