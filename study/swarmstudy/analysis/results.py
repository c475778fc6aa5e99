"""A study's results, read from its folder."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from swarmstudy.analysis.comparisons import baseline_pairs, compare
from swarmstudy.analysis.controls import compare_with_controls
from swarmstudy.analysis.ranks import rank_methods
from swarmstudy.analysis.selection import select_best
from swarmstudy.analysis.summary import ScoreGrids, score_grids, summarise
from swarmstudy.errors import UserError, listing, printable, unknown
from swarmstudy.execution.result import Status
from swarmstudy.models.model import Model
from swarmstudy.store import tables
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.index import Index
from swarmstudy.store.manifest import NAMES, Manifest


class Results:
    """Every table is a DataFrame, as docs/results.md describes it, built when first asked for."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest, self._planned = folder, manifest, manifest.configurations()
        self._read = partial(ResultsFolder(folder).read, manifest)
        self.trials: pd.DataFrame = self._read(tables.trials)

    def __repr__(self) -> str:
        return f"<Results of '{self.manifest.name}' in {self.folder}: {self.counts}>"

    @property
    def counts(self) -> dict[str, int]:
        done = int((self.trials["status"] == Status.OK).sum())
        return {"done": done, "failed": len(self.trials) - done, "total": self.manifest.total}

    @cached_property
    def scores(self) -> ScoreGrids:
        return score_grids(self.trials, self._planned, self.manifest.splits, self.manifest.seeds)

    @cached_property
    def configurations(self) -> pd.DataFrame:
        """The manifest's table, with the columns of `summary`."""
        return summarise(self.trials, self._planned, self.scores)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self.configurations.drop(columns=["id", "resampled", "settings", "axes"])

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return compare(baseline_pairs(self.configurations, self.manifest.baseline), self.scores)

    @cached_property
    def controls(self) -> pd.DataFrame:
        return compare_with_controls(self.configurations, self.scores)

    @cached_property
    def selection(self) -> pd.DataFrame:
        return select_best(self.configurations, self.scores, self._selection_bias)

    @cached_property
    def ranks(self) -> pd.DataFrame:
        return rank_methods(self.selection)

    @cached_property
    def curves(self) -> pd.DataFrame:
        return self.curves_of(None)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self.predictions_of(None, written=True)

    def curves_of(self, wanted: pd.DataFrame | None) -> pd.DataFrame:
        """`wanted` has configurations' ids and names, and may have a `split` and a `seed`."""
        return self._read(lambda index: tables.collect(tables.curves(index, wanted)))

    def predictions_of(self, wanted: pd.DataFrame | None, written: bool = False) -> pd.DataFrame:
        return self._read(lambda index: tables.collect(tables.predictions(index, wanted, written)))

    def model_of(self, trial: pd.DataFrame) -> Model | None:
        """`trial` is one row of the configurations, with a `split` and a `seed`."""
        stored, row = self._read(partial(tables.stored_model, trial=trial)), trial.iloc[0]
        columns = self.manifest.dataset(row["dataset"]).columns
        return Model.restore(columns, row["settings"], stored) if stored else None

    def model(
        self,
        method: str | None = None,
        *,
        dataset: str | None = None,
        variant: str | None = None,
        split: int = 0,
        seed: int = 0,
    ) -> Model:
        """A trial's trained model. A name may be left out where there is only one."""
        rows, splits, seeds = self._planned, self.manifest.splits, self.manifest.seeds
        for column, name in zip(NAMES, (dataset, method, variant), strict=True):
            names = rows[column].unique().tolist()
            if name is None and len(names) > 1:
                raise UserError(f"Name the {column}: {listing(map(repr, names))}.")
            if (name := names[0] if name is None else printable(name)) not in names:
                raise unknown(column, name, names)
            rows = rows[rows[column] == name]
        if not (0 <= split < splits and 0 <= seed < seeds):
            raise UserError(f"The study has {splits} splits × {seeds} seeds, counted from 0.")
        if model := self.model_of(rows.assign(split=split, seed=seed)):
            return model
        raise UserError("That trial has no model: it failed, has not run, or is scikit-learn's.")

    def _selection_bias(self, trials: pd.DataFrame, best: Any) -> tuple[float, float, float]:
        from swarmstudy.analysis.selection_bias import selection_bias  # imports scipy.sparse

        variants = trials["variant"].unique().tolist()
        outputs = self.manifest.dataset(best["dataset"]).columns.outputs

        def estimate(index: Index) -> tuple[float, float, float]:
            pieces = (each.to_pandas() for each in tables.predictions(index, trials, written=False))
            return selection_bias(pieces, variants, best["variant"], best["metric"], outputs)

        return self._read(estimate)
