"""A study's results, read from its folder."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from swarmbp.base import Floats
from swarmstudy.analysis.controls import control_pairs
from swarmstudy.analysis.ranks import rank_methods
from swarmstudy.analysis.summary import CELL, baseline_pairs, compare, score_cube, sign, summarise
from swarmstudy.errors import UserError, listing, printable, unknown
from swarmstudy.manifest import Manifest
from swarmstudy.model import Model
from swarmstudy.store import schema, tables
from swarmstudy.store.folder import consistently
from swarmstudy.store.parts import Index

_SELECTION = [*CELL, "metric", "points", "naive", "corrected", "ci_low", "ci_high"]


class Results:
    """Every table is a DataFrame, as docs/results.md describes it, built when first asked for."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self.trials: pd.DataFrame = consistently(
            folder, manifest, lambda index: tables.trials(manifest, index)
        )

    def __repr__(self) -> str:
        return f"<Results of '{self.manifest.name}' in {self.folder}: {self.counts}>"

    @property
    def counts(self) -> dict[str, int]:
        done = int((self.trials["status"] == "ok").sum())
        return {"done": done, "failed": len(self.trials) - done, "total": self.manifest.total}

    @cached_property
    def cells(self) -> pd.DataFrame:
        cells, datasets = tables.cell_names(self.manifest).to_pandas(), self.manifest.datasets
        return cells.assign(
            metric=cells["dataset"].map({d.name: d.metric for d in datasets}),
            resampled=cells["dataset"].map({d.name: not d.facts["test_rows"] for d in datasets}),
        )

    @cached_property
    def scores(self) -> Floats:
        """(cells, splits, seeds), NaN where a trial failed or is missing."""
        return score_cube(self.trials, self.cells, self.manifest.splits, self.manifest.seeds)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summarise(self.trials, self.cells, self.scores)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        pairs = baseline_pairs(self.cells, self.manifest.baseline)
        return compare(self.summary, self.cells, self.scores, pairs)

    @cached_property
    def controls(self) -> pd.DataFrame:
        """Like `comparisons`, for each search against the same pipeline without it."""
        variants = self.manifest.variants
        starts, found = range(0, len(self.cells), len(variants)), control_pairs(variants)
        pairs = [(start + at, start + control) for start in starts for at, control in found]
        drawn = [
            variants[at % len(variants)].settings["search.algorithm"] == "random" for _, at in pairs
        ]
        return compare(self.summary, self.cells, self.scores, pairs).assign(
            random=np.array(drawn, bool)
        )

    @cached_property
    def selection(self) -> pd.DataFrame:
        """Each method's best variant on each dataset, indexed by its row in `summary`."""
        scored = self.summary.dropna(subset="mean")
        best = dict(
            self._select(points) for _, points in scored.groupby(["dataset", "method"], sort=False)
        )
        table = pd.DataFrame(list(best.values()), list(best), _SELECTION)
        return table.astype(
            self.summary.dtypes[[*CELL, "metric"]].to_dict()
            | dict.fromkeys(_SELECTION[5:], float)
            | {"points": int}
        )

    @cached_property
    def ranks(self) -> pd.DataFrame:
        return rank_methods(self.selection)

    @cached_property
    def curves(self) -> pd.DataFrame:
        return self.curves_of(None)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self.predictions_of(None, written=True)

    def curves_of(self, wanted: np.ndarray | None) -> pd.DataFrame:
        """`wanted` is a mask shaped like `scores`."""
        return consistently(
            self.folder,
            self.manifest,
            lambda index: tables.collect(tables.curves(self.manifest, index, wanted)),
        )

    def predictions_of(self, wanted: np.ndarray | None, written: bool = False) -> pd.DataFrame:
        return consistently(
            self.folder,
            self.manifest,
            lambda index: tables.collect(tables.predictions(self.manifest, index, wanted, written)),
        )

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
        cells = self.cells
        for column, name in zip(CELL, (dataset, method, variant), strict=True):
            names = cells[column].unique().tolist()
            name = None if name is None else printable(name)
            if name is None and len(names) > 1:
                raise UserError(f"Name the {column}: {listing(map(repr, names))}.")
            if name is not None and name not in names:
                raise unknown(column, name, names)
            cells = cells if name is None else cells[cells[column] == name]
        cell, manifest = int(cells.index[0]), self.manifest
        if not (0 <= split < manifest.splits and 0 <= seed < manifest.seeds):
            raise UserError(
                f"The study has {manifest.splits} splits × {manifest.seeds} seeds, counted from 0."
            )
        wanted = np.zeros(self.scores.shape, bool)
        wanted[cell, split, seed] = True
        found = consistently(
            self.folder,
            manifest,
            lambda index: [t for _, t in index.read(schema.MODEL.names, wanted)],
        )
        if not found or not found[0]["weights"][0].is_valid:
            raise UserError(
                "That trial has no model: it failed, has not run, or is scikit-learn's."
            )
        entry, variant_number = divmod(cell, len(manifest.variants))
        stored = found[0].to_pylist()[0]
        return Model.from_parts(
            manifest.datasets[entry].columns, manifest.variants[variant_number].settings, **stored
        )

    def _select(self, points: pd.DataFrame) -> tuple[int, list[object]]:
        dataset, metric = points["dataset"].iloc[0], points["metric"].iloc[0]
        # Points are judged on the trials that all of them have, if there are such.
        scores = self.scores[points.index]
        shared = ~np.isnan(scores).any(0)
        means = scores[:, shared].mean(1) if shared.any() else points["mean"].to_numpy()
        at = int((sign(metric) * means).argmax())
        best = points.iloc[at]
        estimates = [best["mean"], best["ci_low"], best["ci_high"]]
        if len(points) > 1:
            from swarmstudy.analysis.selection import selection_bias  # imports scipy.sparse

            wanted = np.zeros(self.scores.shape, bool)
            wanted[points.index] = shared if shared.any() else True
            columns = next(d.columns for d in self.manifest.datasets if d.name == dataset)

            def correct(index: Index) -> tuple[float, float, float]:
                pieces = (
                    p.to_pandas() for p in tables.predictions(self.manifest, index, wanted, False)
                )
                width = len(columns.labels or columns.targets)
                return selection_bias(
                    pieces, points["variant"].tolist(), best["variant"], metric, width
                )

            estimates = [
                means[at] + shift for shift in consistently(self.folder, self.manifest, correct)
            ]
        return int(points.index[at]), [*best[[*CELL, "metric"]], len(points), means[at], *estimates]
