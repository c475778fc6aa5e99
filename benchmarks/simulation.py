"""Made-up studies in which the truth is known, split and judged by the product's own code.

Rows have two classes. Each method, or grid point, is a nearest-centroid rule on four features of
its own, and a seed jolts its weights. All are equally good and equally stable, unless a case gives
one of them an edge. How well a method's features work may vary by group, or wander in time.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import signal

from swarmstudy.analysis.comparisons import compare
from swarmstudy.analysis.ranks import rank_methods
from swarmstudy.analysis.selection import select_best
from swarmstudy.analysis.selection_bias import selection_bias
from swarmstudy.analysis.summary import summarise
from swarmstudy.data.dataset import Column, Dataset, Schema
from swarmstudy.data.reading.loaded import LoadedData
from swarmstudy.data.reading.target import Targets
from swarmstudy.data.reading.timeline import Timeline
from swarmstudy.data.splits import make_split
from swarmstudy.planning.design import design_splits
from swarmstudy.planning.study_file import Study

_FEATURES, _SIGNAL, _JOLT = 4, 0.5, 0.2
# As in the default comparison: each search has a control, and the first method is the baseline.
_SETTINGS = {
    "plain": {"search.algorithm": "none"},
    "search": {"search.algorithm": "gapso"},
    "plus": {"search.algorithm": "gapso", "committee": 16},
    "draws": {"search.algorithm": "random", "committee": 16},
    "rival": {},
}


@dataclass(frozen=True)
class Case:
    """`study` holds keys of a study file, and `grids` each method's number of points.

    The features' worth varies with deviation `varies`: by group if there are `groups`, or else in
    time, with a correlation of `persists` between rows a twentieth of the table apart. The method
    "search" has `gain` added to its features' worth, and `steadier` times less jolt.
    """

    rows: int = 400
    study: dict = field(default_factory=dict)
    methods: int = len(_SETTINGS)
    grids: dict = field(default_factory=dict)
    copies: int = 1
    groups: int = 0
    dated: bool = False
    varies: float = 0.0
    persists: float = 0.0
    gain: float = 0.0
    steadier: float = 1.0


@dataclass(frozen=True)
class Judged:
    """Tables as `Results` has them, in which each simulated study is a dataset."""

    comparisons: pd.DataFrame
    controls: pd.DataFrame
    selection: pd.DataFrame

    def ranks_differ(self, datasets: int) -> float:
        """The share of studies, of so many datasets each, whose ranks are called different."""
        study = self.selection["dataset"].astype(int) // datasets
        tests = [rank_methods(rows)["p_value"][0] for _, rows in self.selection.groupby(study)]
        return float(np.mean(np.array(tests) < 0.05))


def simulate(case: Case, studies: int, seed: int = 0) -> Judged:
    rng = np.random.default_rng(seed)
    points = [
        (method, str(point))
        for method in list(_SETTINGS)[: case.methods]
        for point in range(case.grids.get(method, 1))
    ]
    favoured = np.array([method == "search" for method, _ in points])
    planned, scores, biases = [], {}, {}
    for number in range(studies):
        content = {"root_seed": number, "data": [{}], "methods": [{"use": ""}]} | case.study
        study = Study.model_validate(content)
        data, design = design_splits(_table(case, favoured, rng), study)
        splits = [make_split(data, design.spec, number, at) for at in range(design.splits)]
        jolts = _JOLT / np.where(favoured, case.steadier, 1)
        answers = [_answers(data, split, jolts, study.seeds, rng) for split in splits]
        right = [(a == data.truth[s.test]).mean(-1) for a, s in zip(answers, splits, strict=True)]
        test_rows = np.mean([len(split.test) for split in splits])
        for at, (method, variant) in enumerate(points):
            scores[id_ := f"{number} {at}"] = np.array(right)[:, at]
            names = id_, str(number), method, variant
            planned.append((*names, design, _SETTINGS[method], test_rows, data.pool - test_rows))
        for method in case.grids:
            its_own = [at for at, point in enumerate(points) if point[0] == method]
            best = str(np.mean(right, axis=(0, 2))[its_own].argmax())
            table = _predictions(data, splits, [each[its_own] for each in answers])
            choice = [points[at][1] for at in its_own], best, "accuracy", 2, design.clustered
            biases[str(number), method] = selection_bias([table], *choice)
    return _judge(planned, scores, biases)


def _table(case: Case, favoured: np.ndarray, rng: np.random.Generator) -> LoadedData:
    rows, points = case.rows // case.copies, len(favoured)
    truth, groups = rng.integers(2, size=rows), None
    wander = rng.normal(size=(rows, points))
    if case.groups:
        groups = np.arange(rows) % case.groups
        wander = wander[groups]
    else:
        step = case.persists ** (20 / rows)
        wander[1:] *= np.sqrt(1 - step**2)
        wander = signal.lfilter([1], [1, -step], wander, axis=0)
    worth = (_SIGNAL + case.gain * favoured + case.varies * wander).repeat(_FEATURES, 1)
    features = worth * (2 * truth[:, None] - 1) + rng.normal(size=worth.shape)
    columns = tuple(Column(str(at), at) for at in range(features.shape[1]))
    schema = Schema(columns, (Column("class", len(columns)),), ("0", "1"), len(columns) + 1, True)
    originals = np.arange(rows).repeat(case.copies)
    data = Dataset(schema, features[originals], truth[originals], np.arange(len(originals)), groups)
    timeline = Timeline(np.arange(data.pool), "date") if case.dated else None
    return LoadedData(
        data, Targets([]), [], 0, [], originals if case.copies > 1 else None, timeline
    )


def _answers(data, split, jolts: np.ndarray, seeds: int, rng: np.random.Generator) -> np.ndarray:
    """Predicted classes (points, seeds, test rows)."""
    features = data.features.reshape(data.pool, len(jolts), _FEATURES)
    known = np.r_[split.training, split.validation]
    weights = np.einsum("r,rpf->pf", 2 * data.truth[known] - 1, features[known]) / len(known)
    jolted = weights[:, None] + jolts[:, None, None] * rng.normal(
        size=(len(jolts), seeds, _FEATURES)
    )
    return (jolted @ features[split.test].transpose(1, 2, 0) > 0).astype(int)


def _predictions(data: Dataset, splits: list, answers: list[np.ndarray]) -> pd.DataFrame:
    columns = []
    for number, (split, predicted) in enumerate(zip(splits, answers, strict=True)):
        point, _, at = np.indices(predicted.shape).reshape(3, -1)
        rows = split.test[at]
        columns.append(
            [point, np.full(len(rows), number), rows, data.truth[rows], predicted.ravel()]
        )
    names = ["variant", "split", "row", "truth", "prediction"]
    table = pd.DataFrame(np.hstack(columns).T, columns=names)
    labels = list(map(str, range(len(answers[0]))))
    return table.assign(variant=pd.Categorical.from_codes(table["variant"], labels))


def _judge(planned: list[tuple], scores: dict, biases: dict) -> Judged:
    names = ["id", "dataset", "method", "variant", "design", "settings"]
    rows = pd.DataFrame(planned, columns=[*names, "test_rows", "train_rows"])
    trials = rows.assign(status="ok", validation_rows=0, seconds=1, search_seconds=0, evaluations=0)
    summary = summarise(
        trials, rows[names].assign(metric="accuracy", resampled=True, sweep=None), scores
    )
    selection = select_best(summary, scores, lambda _, best: biases[best.dataset, best.method])
    return Judged(*compare(summary, selection, scores, "plain"), selection)
