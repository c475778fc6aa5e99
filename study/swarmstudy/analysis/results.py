"""A study's results, read from its folder."""

import json
from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from swarmstudy.analysis import sweep_tables
from swarmstudy.analysis.comparisons import compare
from swarmstudy.analysis.features import feature_table
from swarmstudy.analysis.ranks import rank_methods
from swarmstudy.analysis.selection import select_best
from swarmstudy.analysis.summary import ScoreGrids, Scoring, score_grids, summarise
from swarmstudy.analysis.tuning import Tuning, importance_table
from swarmstudy.errors import UserError, listing, printable, unknown
from swarmstudy.execution.metrics import METRICS, REPORTED
from swarmstudy.execution.result import Status
from swarmstudy.methods.overrides import flatten
from swarmstudy.methods.presets import Settings
from swarmstudy.models.fitting import fit_model
from swarmstudy.models.model import Model
from swarmstudy.models.study_data import plugin_folder, read_for_fit
from swarmstudy.planning.python_values import InMemory, plain
from swarmstudy.store import sweeps, tables
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.index import Index
from swarmstudy.store.location import Location
from swarmstudy.store.manifest import KEYS, NAMES, DatasetEntry, Manifest
from swarmstudy.store.setting_columns import of_configuration, setting_columns

if TYPE_CHECKING:
    from swarmstudy.analysis.rescoring import Rescored

# How many of each an error lists. A grid point's name can fill a line.
_MOST_NAMES = {"dataset": 12, "method": 12, "variant": 2}


class Results:
    """Every table is a DataFrame, as docs/results.md describes it, built when first asked for."""

    def __init__(self, folder: Location, manifest: Manifest) -> None:
        self.folder, self.manifest, self._planned = folder, manifest, manifest.configurations()
        self._read = partial(ResultsFolder(folder).read, manifest)
        self.trials: pd.DataFrame = self._read(tables.trials)
        self.in_memory = InMemory()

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
        table = summarise(self.trials, self._planned, self.scores)
        table = table.join(sweep_tables.sweep_seconds(self._entries), NAMES)
        return table.assign(seconds=table["seconds"] + table["sweep_seconds"].fillna(0))

    @cached_property
    def summary(self) -> pd.DataFrame:
        internal = ["id", "design", "resampled", "settings", "axes", "sweep"]
        summary = self.configurations.drop(columns=internal)
        summary.insert(0, "study", self.manifest.name)
        scorings = [self.scoring(dataset) for dataset in summary["dataset"]]
        summary["pooled"] = [scoring.pooled for scoring in scorings]
        summary["standardised"] = [scoring.standardised for scoring in scorings]
        return summary.join(
            setting_columns(list(map(of_configuration, self._planned.itertuples())))
        )

    @cached_property
    def targets(self) -> pd.DataFrame:
        columns = dict.fromkeys([*NAMES, "target"], "str")
        columns |= dict.fromkeys(REPORTED["regression"], "float64")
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
    def sweeps(self) -> pd.DataFrame:
        return sweep_tables.fits_table(self._entries, self._swept_keys)

    @cached_property
    def winners(self) -> pd.DataFrame:
        return sweep_tables.winners_table(self._entries, self._swept_keys)

    @cached_property
    def importance(self) -> pd.DataFrame:
        return importance_table(self.tunings)

    @cached_property
    def features(self) -> pd.DataFrame:
        return self._read(partial(feature_table, self.configurations.loc[self.selection.index]))

    @cached_property
    def tunings(self) -> list[Tuning]:
        """For each method with a grid or a sweep, on each dataset."""
        by_method = self.configurations.groupby(NAMES[:2], sort=False)
        tuned = (rows for _, rows in by_method if len(rows) > 1 or rows["sweep"].notna().all())
        return [self._tuning(rows) for rows in tuned]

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

    def arrays_of(self, wanted: pd.DataFrame, *names: str) -> dict[str, list[tables.Arrays]]:
        """By method, these stored lists of each trial that has them."""
        return self._read(lambda index: tables.arrays(index, wanted, names))

    def model_of(self, trial: pd.DataFrame) -> Model | None:
        """`trial` is one row of the configurations, with a `split` and a `seed`."""
        row = trial.iloc[0]
        if (found := self._read(partial(tables.stored_model, trial=trial))) is None:
            return None
        stored, chosen = found
        settings = json.loads(chosen) if chosen else row["settings"]
        return Model.restore(self.manifest.dataset(row["dataset"]).columns, settings, stored)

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
        rows = self._named(dataset=dataset, method=method, variant=variant)
        splits, seeds = rows["design"].iloc[0].splits, self.manifest.seeds
        if not (0 <= split < splits and 0 <= seed < seeds):
            raise UserError(f"The study has {splits} splits × {seeds} seeds, counted from 0.")
        if model := self.model_of(rows.assign(split=split, seed=seed)):
            return model
        why = "it failed, has not run, or is scikit-learn's"
        why = why if self.manifest.store_models else "'store_models' is false"
        raise UserError(f"That trial has no model: {why}. `fit` trains one on all rows.")

    def best_settings(
        self, method: str | None = None, *, dataset: str | None = None, variant: str | None = None
    ) -> Settings:
        """A [[methods]] table: the method at its best grid point and its swept values."""
        _, preset, settings = self._best(method, dataset, variant)
        return ({"use": preset} if preset else {}) | settings

    def fit(
        self,
        method: str | None = None,
        *,
        dataset: str | None = None,
        variant: str | None = None,
        data: Any = None,
        seed: int | None = None,
        settings: Settings | None = None,
        **options: Any,
    ) -> Model:
        """Train a method on all rows, at its best settings and any further `settings`.

        The study's data is read again, unless `data` is given: a DataFrame or files, to be read
        with the study's options and these `options`. `seed` is by default the root seed.
        """
        entry, preset, best = self._best(method, dataset, variant)
        ledger, plugins = ResultsFolder(self.folder).ledger, dict(self.in_memory.plugins)
        loaded = read_for_fit(entry, ledger, self.in_memory.frames.get(entry.name), data, options)
        best = best | flatten(plain(settings or {}, plugins))
        seed = self.manifest.root_seed if seed is None else seed
        folder = plugin_folder(best, ledger)
        return fit_model(loaded.data, loaded.copies, preset, best, seed, folder, plugins)

    def _best(
        self, method: str | None, dataset: str | None, variant: str | None
    ) -> tuple[DatasetEntry, str | None, Settings]:
        names = {"dataset": dataset, "method": method}
        rows = self._named(**names, **({} if variant is None else {"variant": variant}))
        tuning = self._tuning(self.configurations.loc[rows.index])
        if len(rows) > 1 and tuning.points["mean"].isna().all():
            raise UserError(f"'{tuning.variant.method}' has no finished trial, so no best point.")
        if tuning.settings is None:
            errors = tuning.entries["error"].dropna()
            why = "Run the study to its end."
            if len(errors):
                why = f"{len(errors):,} fits failed, the last with: {errors.iloc[-1]}"
            raise UserError(
                f"The sweep of '{tuning.variant.method}' on all rows has no winner. {why}"
            )
        return tuning.dataset, tuning.variant.preset, tuning.settings

    def _named(self, **names: str | None) -> pd.DataFrame:
        rows = self._planned
        for column, name in names.items():
            known, most = rows[column].unique().tolist(), _MOST_NAMES[column]
            if name is None and len(known) > 1:
                raise UserError(f"Name the {column}: {listing(map(repr, known), most)}.")
            if (name := known[0] if name is None else printable(name)) not in known:
                raise unknown(column, name, known, most, quoted=True)
            rows = rows[rows[column] == name]
        return rows

    def _tuning(self, points: pd.DataFrame) -> Tuning:
        """At the best of one method's `points`, or the first if none is scored."""
        selected = points.index.intersection(self.selection.index) if len(points) > 1 else []
        best = points.loc[selected[0]] if len(selected) else points.iloc[0]
        variant = self.manifest.variants[best.name % len(self.manifest.variants)]
        entries = self._entries[(self._entries[NAMES] == best[NAMES]).all(axis=1)]
        return Tuning(self.manifest.dataset(best["dataset"]), variant, points, self.scores, entries)

    @cached_property
    def _entries(self) -> pd.DataFrame:
        if not self.manifest.total_fits:
            return sweeps.entries_in([], self._planned)
        return self._read(sweeps.entries)

    @property
    def _swept_keys(self) -> list[str]:
        return [key for each in self.manifest.variants if each.sweep for key in each.sweep.space]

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
