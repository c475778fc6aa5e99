"""A study's results, read from its folder."""

from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from swarmstudy.analysis.comparisons import compare
from swarmstudy.analysis.ranks import rank_methods
from swarmstudy.analysis.selection import select_best
from swarmstudy.analysis.summary import ScoreGrids, Scoring, score_grids, summarise
from swarmstudy.errors import UserError, listing, printable, unknown
from swarmstudy.execution.metrics import METRICS, metrics_for
from swarmstudy.execution.result import Status
from swarmstudy.models.model import Model
from swarmstudy.store import tables
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.index import Index
from swarmstudy.store.manifest import KEYS, NAMES, DatasetEntry, Manifest

if TYPE_CHECKING:
    from swarmstudy.analysis.rescoring import Rescored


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
        scores = score_grids(self.trials, self._planned, self.manifest.seeds)
        for rescored in self._rescored.values():
            scores |= rescored.scores
        return scores

    def scoring(self, dataset: str) -> Scoring:
        return self._rescored[dataset].scoring if dataset in self._rescored else Scoring()

    @cached_property
    def configurations(self) -> pd.DataFrame:
        """The manifest's table, with the columns of `summary`."""
        return summarise(self.trials, self._planned, self.scores)

    @cached_property
    def summary(self) -> pd.DataFrame:
        summary = self.configurations.drop(
            columns=["id", "design", "resampled", "settings", "axes"]
        )
        scorings = [self.scoring(dataset) for dataset in summary["dataset"]]
        summary["pooled"] = [scoring.pooled for scoring in scorings]
        summary["standardised"] = [scoring.standardised for scoring in scorings]
        return summary

    @cached_property
    def targets(self) -> pd.DataFrame:
        columns = dict.fromkeys([*NAMES, "target"], "str")
        columns |= dict.fromkeys(metrics_for("regression"), "float64")
        rows = [row for rescored in self._rescored.values() for row in rescored.targets]
        return pd.DataFrame(rows, columns=list(columns)).astype(columns)

    @property
    def comparisons(self) -> pd.DataFrame:
        return self._compared[0]

    @property
    def controls(self) -> pd.DataFrame:
        return self._compared[1]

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
        rows = self._planned
        for column, name in zip(NAMES, (dataset, method, variant), strict=True):
            names = rows[column].unique().tolist()
            if name is None and len(names) > 1:
                raise UserError(f"Name the {column}: {listing(map(repr, names))}.")
            if (name := names[0] if name is None else printable(name)) not in names:
                raise unknown(column, name, names)
            rows = rows[rows[column] == name]
        splits, seeds = rows["design"].iloc[0].splits, self.manifest.seeds
        if not (0 <= split < splits and 0 <= seed < seeds):
            raise UserError(f"The study has {splits} splits × {seeds} seeds, counted from 0.")
        if model := self.model_of(rows.assign(split=split, seed=seed)):
            return model
        raise UserError("That trial has no model: it failed, has not run, or is scikit-learn's.")

    @cached_property
    def _compared(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return compare(self.configurations, self.selection, self.scores, self.manifest.baseline)

    @cached_property
    def _rescored(self) -> dict[str, "Rescored"]:
        """By dataset, for those whose trials' own scores may not do."""
        return {
            entry.name: self._read(partial(self._rescore, entry))
            for entry in self.manifest.datasets
            if METRICS[entry.metric].needs_variety
            or (entry.columns.task == "regression" and entry.columns.outputs > 1)
        }

    def _rescore(self, entry: DatasetEntry, index: Index) -> "Rescored":
        from swarmstudy.analysis.rescoring import rescore  # imports scipy.sparse

        rows = self._planned.loc[self._planned["dataset"] == entry.name, KEYS]
        return rescore(_pieces(index, rows), rows, entry, self.manifest.seeds)

    def _selection_bias(self, trials: pd.DataFrame, best: Any) -> tuple[float, float, float]:
        from swarmstudy.analysis.selection_bias import selection_bias  # imports scipy.sparse

        variants = trials["variant"].unique().tolist()
        outputs = self.manifest.dataset(best["dataset"]).columns.outputs
        choice = variants, best["variant"], best["metric"], outputs, best["design"].clustered
        return self._read(lambda index: selection_bias(_pieces(index, trials), *choice))


def _pieces(index: Index, wanted: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (piece.to_pandas() for piece in tables.predictions(index, wanted, written=False))
