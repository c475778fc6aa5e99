"""Which figures a dataset gets, and the numbers that each is drawn from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from swarmstudy.analysis import views
from swarmstudy.analysis.summary import sign
from swarmstudy.manifest import DatasetEntry, axis_text
from swarmstudy.report import numbers, plot_predictions, plot_scores
from swarmstudy.report.words import Words
from swarmstudy.results import Results

_MOST_CURVES = 300
_MOST_PREDICTIONS = 2_000_000
_MOST_TARGETS = 6
_PANEL_CLASSES = 6
_MESH = 240


@dataclass(frozen=True)
class Exhibit:
    name: str
    figure: Figure
    caption: str


class Gallery:
    """Each method appears at its best grid point, and where one trial is shown, by its median."""

    def __init__(self, results: Results, entry: DatasetEntry, words: Words) -> None:
        self.results, self.entry, self.words = results, entry, words
        self.title = numbers.metric_title(entry.metric, words)
        self.factor = numbers.factor(entry.metric)
        self.shown = results.summary.loc[
            results.selection.index[results.selection["dataset"] == entry.name]
        ]
        methods = dict.fromkeys(variant.method for variant in results.manifest.variants)
        self.hues = {method: number for number, method in enumerate(methods)}
        self.typical = {
            cell: views.typical_trial(sign(entry.metric) * results.scores[cell])
            for cell in self.shown.index
        }

    def exhibits(self) -> Iterator[Exhibit]:
        if not self.shown.empty:
            for group in (
                self._scores,
                self._grids,
                self._curves,
                self._classes,
                self._samples,
                self._regions,
            ):
                yield from group()

    def _exhibit(self, kind: str, figure: Figure, suffix: str = "", **values: str) -> Exhibit:
        return Exhibit(
            f"{kind}-{suffix}" if suffix else kind, figure, self.words(f"{kind}_caption", **values)
        )

    def _first_trials(self, count: int) -> np.ndarray:
        """A mask of each shown cell's first trials, taking every split before a second seed."""
        wanted = np.zeros(self.results.scores.shape, bool)
        for cell in self.shown.index:
            seeds, splits = np.nonzero(~np.isnan(self.results.scores[cell].T))
            wanted[cell, splits[:count], seeds[:count]] = True
        return wanted

    def _scores(self) -> Iterator[Exhibit]:
        summary = self.shown.assign(hue=self.shown["method"].map(self.hues))
        summary[["mean", "ci_low", "ci_high"]] *= self.factor
        trials = [
            self.factor * scores[~np.isnan(scores)]
            for scores in self.results.scores[self.shown.index]
        ]
        yield self._exhibit("scores", plot_scores.scores(summary, trials, self.title))
        yield self._exhibit("time", plot_scores.score_against_time(summary, self.title, self.words))

    def _grids(self) -> Iterator[Exhibit]:
        summary, variants = self.results.summary, self.results.manifest.variants
        scored = summary[(summary["dataset"] == self.entry.name) & summary["mean"].notna()]
        for method, rows in scored.groupby("method", sort=False):
            axes = [variants[cell % len(variants)].axes for cell in rows.index]
            points = pd.DataFrame(
                [{key: axis_text(value) for key, value in a.items()} for a in axes]
            )
            varied = [axis for axis in points if points[axis].nunique() > 1]
            points["score"] = self.factor * rows["mean"].to_numpy()
            if varied:
                figure = plot_scores.axis_effects(
                    {a: views.axis_effect(points, a) for a in varied}, self.title
                )
                yield self._exhibit("axes", figure, method, method=method)
            if len(varied) > 1:
                figure = plot_scores.heat_map(
                    views.strongest_pair(points, varied), self.title, sign(self.entry.metric) > 0
                )
                yield self._exhibit("heat", figure, method, method=method)

    def _curves(self) -> Iterator[Exhibit]:
        searches, losses = {}, {}
        for method, curves in self._by_method(
            self.results.curves_of(self._first_trials(_MOST_CURVES))
        ).items():
            if len(best := views.band(curves, "best_fitness")):
                searches[method] = best, views.band(curves, "mean_fitness")
            if len(loss := views.band(curves, "loss")):
                losses[method] = loss
        if searches:
            yield self._exhibit("fitness", plot_scores.fitness(searches, self.words))
        if losses:
            yield self._exhibit("loss", plot_scores.loss(losses, self.hues, self.words))

    def _classes(self) -> Iterator[Exhibit]:
        if not (labels := list(self.entry.columns.labels or ())):
            return
        count = max(1, _MOST_PREDICTIONS // self.entry.facts["rows"])
        pooled = self._by_method(self.results.predictions_of(self._first_trials(count)))
        matrices = {method: views.confusion(rows, len(labels)) for method, rows in pooled.items()}
        if len(labels) <= _PANEL_CLASSES:
            yield self._exhibit(
                "confusion", plot_predictions.confusion(matrices, labels, self.words)
            )
        for method, matrix in matrices.items() if len(labels) > _PANEL_CLASSES else []:
            yield self._exhibit(
                "confusion",
                plot_predictions.confusion({method: matrix}, labels, self.words),
                method,
            )
        shares = {method: shares.diagonal() for method, (_, shares) in matrices.items()}
        yield self._exhibit(
            "classes", plot_predictions.class_accuracy(shares, self.hues, labels, self.words)
        )

    def _samples(self) -> Iterator[Exhibit]:
        wanted = np.zeros(self.results.scores.shape, bool)
        for cell, (split, seed) in self.typical.items():
            wanted[cell, split, seed] = True
        labels, targets = (
            self.entry.columns.labels,
            self.results.predictions_of(wanted).groupby("target", sort=False),
        )
        for target, rows in list(targets)[:_MOST_TARGETS]:
            trials, suffix = self._by_method(rows), target if len(targets) > 1 else ""
            figure = plot_predictions.by_sample(
                trials, list(labels) if labels else None, target, self.words
            )
            yield self._exhibit("samples", figure, suffix)
            if not labels:
                yield self._exhibit(
                    "fit",
                    plot_predictions.predicted_against_true(trials, target, self.words),
                    suffix,
                )

    def _regions(self) -> Iterator[Exhibit]:
        if not self.entry.points:
            return
        points, variants = np.array(self.entry.points), self.results.manifest.variants
        margin = np.where(np.ptp(points, axis=0) > 0, 0.06 * np.ptp(points, axis=0), 0.5)
        (left, bottom, _), (right, top, _) = points.min(0) - margin, points.max(0) + margin
        mesh = np.stack(
            np.meshgrid(np.linspace(left, right, _MESH), np.linspace(bottom, top, _MESH)), -1
        )
        maps = {}
        for cell, (split, seed) in self.typical.items():
            variant = variants[cell % len(variants)]
            if variant.settings["learner"] == "network":
                model = self.results.model(
                    variant.method,
                    dataset=self.entry.name,
                    variant=variant.variant,
                    split=split,
                    seed=seed,
                )
                maps[variant.method] = (
                    model.encoder.decode(model.outputs(mesh.reshape(-1, 2)))
                    .astype(int)
                    .reshape(_MESH, _MESH)
                )
        if maps:
            features, labels = (
                [c.name for c in self.entry.columns.features],
                list(self.entry.columns.labels or ()),
            )
            yield self._exhibit(
                "regions",
                plot_predictions.regions(
                    maps, (left, right, bottom, top), points, features, labels
                ),
            )

    def _by_method(self, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
        groups = dict(list(rows.groupby("method")))
        return {method: groups[method] for method in self.hues if method in groups}
