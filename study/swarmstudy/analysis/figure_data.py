"""What one dataset's figures show, gathered from the results."""

import numpy as np
import pandas as pd

from swarmbp.base import Floats, Integers
from swarmstudy.analysis import views
from swarmstudy.analysis.results import Results
from swarmstudy.execution.metrics import METRICS
from swarmstudy.store.manifest import KEYS, NAMES, DatasetEntry

_MOST_CURVES = 300
_MOST_PREDICTIONS = 2_000_000
_MESH = 240


class FigureData:
    """Each method appears at its `best` grid point; where one trial is shown, by its median."""

    def __init__(self, results: Results, entry: DatasetEntry) -> None:
        self.results, self.entry, self.sign = results, entry, METRICS[entry.metric].sign
        rows = results.configurations
        self._scored = rows[(rows["dataset"] == entry.name) & rows["mean"].notna()]
        self.best = self._scored.merge(results.selection[NAMES])
        self.scores = {row.method: results.scores[row.id] for row in self.best.itertuples()}
        typical = [views.typical_trial(self.sign * scores) for scores in self.scores.values()]
        self._typical = self.best.join(pd.DataFrame(typical, columns=["split", "seed"]))

    def curves(self) -> dict[str, pd.DataFrame]:
        return self._by_method(self.results.curves_of(self._first_trials(_MOST_CURVES)))

    def confusions(self, classes: int) -> dict[str, tuple[Integers, Floats]]:
        trials = self._first_trials(max(1, _MOST_PREDICTIONS // self.entry.facts["rows"]))
        pooled = self._by_method(self.results.predictions_of(trials))
        return {method: views.confusion(rows, classes) for method, rows in pooled.items()}

    def typical_predictions(self) -> dict[str, dict[str, pd.DataFrame]]:
        """By target, then by method."""
        by_target = self.results.predictions_of(self._typical).groupby("target", sort=False)
        return {target: self._by_method(rows) for target, rows in by_target}

    def latest_predictions(self) -> dict[str, dict[str, pd.DataFrame]]:
        """By target, then by method: a prediction for each of the latest test rows, in order.

        Each has its `step` among the latest rows.
        """
        steps = pd.DataFrame({"row": [row for row, _ in self.entry.latest]}).reset_index(
            names="step"
        )
        splits = min(self.entry.design.splits, _MOST_PREDICTIONS // self.entry.facts["rows"] + 10)
        rows = self.results.predictions_of(self._first_trials(splits)).merge(steps)
        rows = rows.sort_values(["step", "seed", "split"], kind="stable")
        by_target = rows.drop_duplicates(["method", "target", "step"]).groupby("target", sort=False)
        return {target: self._by_method(rows) for target, rows in by_target}

    def regions(self) -> tuple[dict[str, Integers], tuple[float, float, float, float]]:
        """Each network's classes on a mesh (up, across) around the points, and the mesh's edges."""
        points = np.array(self.entry.points)
        margin = np.where(np.ptp(points, axis=0) > 0, 0.06 * np.ptp(points, axis=0), 0.5)
        (left, bottom, _), (right, top, _) = points.min(0) - margin, points.max(0) + margin
        mesh = np.meshgrid(np.linspace(left, right, _MESH), np.linspace(bottom, top, _MESH))
        maps, features = {}, np.stack(mesh, -1).reshape(-1, 2)
        for method, trial in self._by_method(self._typical).items():
            if model := self.results.model_of(trial):
                classes = model.encoder.decode(model.outputs(features))
                maps[method] = classes.astype(int).reshape(_MESH, _MESH)
        return maps, (left, right, bottom, top)

    def _first_trials(self, count: int) -> pd.DataFrame:
        """So many for each method, taking every split before a second seed."""
        trials = [
            (method, split, seed)
            for method, scores in self.scores.items()
            for seed, split in np.argwhere(~np.isnan(scores.T))[:count].tolist()
        ]
        return self.best[KEYS].merge(pd.DataFrame(trials, columns=["method", "split", "seed"]))

    def _by_method(self, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
        groups = dict(list(rows.groupby("method")))
        return {method: groups[method] for method in self.scores if method in groups}
