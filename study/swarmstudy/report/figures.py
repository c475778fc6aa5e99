"""Which figures a dataset gets, with their captions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from swarmstudy.analysis import views
from swarmstudy.analysis.figure_data import FigureData
from swarmstudy.analysis.summary import Scoring
from swarmstudy.analysis.tuning import Tuning
from swarmstudy.report import numbers, plot_predictions, plot_scores, plot_tuning
from swarmstudy.report.messages import Messages

_MOST_TARGETS = 6
_PANEL_CLASSES = 6


@dataclass(frozen=True)
class CaptionedFigure:
    name: str
    figure: Figure
    caption: str


class DatasetFigures:
    """Iterable. Each is drawn when it is asked for."""

    def __init__(self, data: FigureData, messages: Messages) -> None:
        self.data, self.entry, self.messages = data, data.entry, messages
        self.labels = list(self.entry.columns.labels or ())
        self.scoring = data.results.scoring(self.entry.name)
        self.title = numbers.metric_title(self.entry.metric, self.scoring, messages)
        self.factor = numbers.factor(self.entry.metric)
        methods = dict.fromkeys(variant.method for variant in data.results.manifest.variants)
        self.hues = {method: number for number, method in enumerate(methods)}

    def __iter__(self) -> Iterator[CaptionedFigure]:
        if not self.data.best.empty:
            yield from self._scores()
        for tuning in self.data.results.tunings:
            if tuning.dataset.name == self.entry.name:
                yield from self._tuning(tuning)
        if self.data.best.empty:
            return
        yield from self._curves()
        if self.labels:
            yield from self._classes()
        yield from self._samples()
        if self.entry.points:
            yield from self._regions()

    def _captioned(
        self, kind: str, figure: Figure, subject: str = "", caption: str = ""
    ) -> CaptionedFigure:
        caption = self.messages(f"{caption or kind}_caption", method=subject)
        return CaptionedFigure(f"{kind}-{subject}" if subject else kind, figure, caption)

    def _scores(self) -> Iterator[CaptionedFigure]:
        best = self.data.best.assign(hue=self.data.best["method"].map(self.hues))
        best[["mean", "ci_low", "ci_high"]] *= self.factor
        trials = [self.factor * scores[~np.isnan(scores)] for scores in self.data.scores.values()]
        if self.scoring.pooled:  # then no trial has a score of its own
            trials = [scores[:0] for scores in trials]
        caption = self.messages("pooled_caption" if self.scoring.pooled else "scores_caption")
        yield CaptionedFigure("scores", plot_scores.scores(best, trials, self.title), caption)
        yield self._captioned("time", plot_scores.against_time(best, self.title, self.messages))

    def _tuning(self, tuning: Tuning) -> Iterator[CaptionedFigure]:
        method, say = tuning.variant.method, self.messages
        metric = numbers.metric_name(self.entry.metric, Scoring(), say)
        metric += " (%)" if self.factor == 100 else ""
        if len(leaders := tuning.leaders()):
            leaders = leaders.assign(score=leaders["score"] * self.factor)
            figure = plot_tuning.best_against_fits(leaders, say("inner_metric", metric=metric), say)
            yield self._captioned("sweep", figure, method)
        if len(influences := tuning.influences) > 1:
            yield self._captioned("importance", plot_tuning.importance(influences, say), method)
        if influences:
            figure = plot_tuning.effects(influences, self.factor, say("change_in", metric=metric))
            yield self._captioned("axes", figure, method)
        if (table := tuning.strongest_pair()) is not None:
            figure = plot_tuning.heat_map(table * self.factor, self.title, self.data.sign > 0)
            yield self._captioned("heat", figure, method)

    def _curves(self) -> Iterator[CaptionedFigure]:
        searches, losses = {}, {}
        for method, curves in self.data.curves().items():
            if len(best := views.band(curves, "best_fitness")):
                searches[method] = best, views.band(curves, "mean_fitness")
            if len(loss := views.band(curves, "loss")):
                losses[method] = loss
        if searches:
            yield self._captioned("fitness", plot_scores.fitness(searches, self.messages))
        if losses:
            yield self._captioned("loss", plot_scores.loss(losses, self.hues, self.messages))

    def _classes(self) -> Iterator[CaptionedFigure]:
        matrices = self.data.confusions(len(self.labels))
        groups = {"": matrices}
        if len(self.labels) > _PANEL_CLASSES:
            groups = {method: {method: matrix} for method, matrix in matrices.items()}
        for method, panels in groups.items():
            figure = plot_predictions.confusion(panels, self.labels, self.messages)
            yield self._captioned("confusion", figure, method)
        shares = {method: shares.diagonal() for method, (_, shares) in matrices.items()}
        figure = plot_predictions.class_accuracy(shares, self.hues, self.labels, self.messages)
        yield self._captioned("classes", figure)

    def _samples(self) -> Iterator[CaptionedFigure]:
        targets = self.data.typical_predictions()
        in_time = self.data.latest_predictions() if self.entry.latest and not self.labels else {}
        dates = [date for _, date in self.entry.latest]
        for target, trials in list(targets.items())[:_MOST_TARGETS]:
            subject = target if len(targets) > 1 else ""
            if target in in_time:
                figure = plot_predictions.over_time(in_time[target], dates, target, self.messages)
                yield self._captioned("samples", figure, subject, caption="series")
            else:
                figure = plot_predictions.by_sample(trials, self.labels, target, self.messages)
                yield self._captioned("samples", figure, subject)
            if not self.labels:
                figure = plot_predictions.against_true(trials, target, self.messages)
                yield self._captioned("fit", figure, subject)

    def _regions(self) -> Iterator[CaptionedFigure]:
        maps, extent = self.data.regions()
        if maps:
            points, features = np.array(self.entry.points), self.entry.columns.features
            names = [column.name for column in features]
            figure = plot_predictions.regions(maps, extent, points, names, self.labels)
            yield self._captioned("regions", figure)
